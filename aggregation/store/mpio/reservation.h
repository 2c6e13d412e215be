/*
 * Disk space past the end of a file, set aside before HDF5's index points at it, so that a full disk fails
 * a write and damages nothing. It holds no descriptor between calls, since the program may need them all.
 */
#ifndef AGGREGATION_STORE_MPIO_RESERVATION_H
#define AGGREGATION_STORE_MPIO_RESERVATION_H

#include "support/failure.h"

#include <stdint.h>
#include <sys/types.h>

/* Zeroed, it reserves nothing. */
struct reservation {
    char *path; /* absolute, since the program may change folders; NULL once reserving is known not to work */
    dev_t device;
    ino_t inode;
    uint64_t end; /* of what is set aside now */
    bool used;
};

/* If the file cannot be found, or its file system has refused before, nothing will be reserved. */
void reservation_open(struct reservation *reservation, const char *file_name);

/* Sets aside the bytes from `start` to `end`. It fails only for lack of space. */
bool reservation_extend(struct reservation *reservation, uint64_t start, uint64_t end,
                        struct failure *failure);

/* After the file has been truncated, which gives back what was set aside. */
void reservation_note_truncation(struct reservation *reservation);

/* Gives back what lies past `file_bytes`, which is HDF5's own end of the file, or 0 if that is unknown. */
void reservation_close(struct reservation *reservation, uint64_t file_bytes);

#endif
