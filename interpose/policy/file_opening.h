/* H5Fcreate and H5Fopen. Collective if they are. */
#ifndef INTERPOSE_POLICY_FILE_OPENING_H
#define INTERPOSE_POLICY_FILE_OPENING_H

#include "interpose/binding/library.h"
#include "support/mpi/absent_ranks.h"

struct file_opening {
    struct library *library;
    const char *name;
    unsigned flags;
    bool is_new;
    hid_t asked_list;

    hid_t access_list; /* to open the file with */
    unsigned mpi_files_opened;
    uint64_t start;
    struct absent_ranks_watch watch;
};

/* Recovers what a killed job has left. False, with an error on the stack, if the file must not be opened. */
bool file_opening_begin(struct file_opening *opening);

/* Takes what HDF5 has given, and returns it. */
hid_t file_opening_finish(struct file_opening *opening, hid_t id);

#endif
