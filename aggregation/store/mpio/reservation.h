/*
 * Disk space past the end of a file, set aside before HDF5's index points at it, so that a full disk fails
 * a write and damages nothing. It holds no descriptor between calls, since the program may need them all.
 */
#ifndef AGGREGATION_STORE_MPIO_RESERVATION_H
#define AGGREGATION_STORE_MPIO_RESERVATION_H

#include "support/failure.h"

#include <stdint.h>
#include <sys/types.h>

/* Every rank has one, and makes the same calls. Zeroed, it reserves nothing. None sends a message. */
struct reservation {
    bool is_wanted;
    bool was_asked; /* so that rank 0 may have set space aside */

    /* On rank 0. */
    char *path; /* absolute, since the program may change folders; NULL once reserving is known not to work */
    dev_t device;
    ino_t inode;
    uint64_t end; /* of what is set aside now */
};

/* `path` is NULL on the other ranks. If its file system has refused before, nothing will be set aside. */
void reservation_open(struct reservation *reservation, const char *path);

/* How far a file that HDF5 ends at `file_bytes` may grow before this rank needs reservation_extend(). */
uint64_t reservation_room_bytes(const struct reservation *reservation, uint64_t file_bytes);

/* Makes sure that it can grow by `more_bytes`. It fails only for lack of space. */
bool reservation_extend(struct reservation *reservation, uint64_t file_bytes, uint64_t more_bytes,
                        struct failure *failure);

/* After the file has been truncated, which gives back what was set aside. */
void reservation_note_truncation(struct reservation *reservation);

/* Gives back what lies past `file_bytes`, which is HDF5's own end of the file, or 0 if that is unknown. */
void reservation_close(struct reservation *reservation, uint64_t file_bytes);

#endif
