/*
 * Reads and writes with a collective transfer list, in a file that defers. On HDF5 alone they order the
 * ranks, so the ranks meet; but a program that needs no such order may leave a rank out, so they wait only so
 * long.
 */
#ifndef AGGREGATION_DEFERRED_JOINT_TRANSFER_H
#define AGGREGATION_DEFERRED_JOINT_TRANSFER_H

#include "aggregation/deferred/deferred.h"

/* The same on every rank that has come. */
struct joint_decision {
    bool complete; /* every rank is here */
    bool committed;
    bool none_defers; /* HDF5 may transfer collectively, since no rank is known or feared to stay out of it */
    bool goes_through; /* the write is to go straight to the file, which now holds all before it */
    bool goes_to_background;
    bool follows_pending; /* writes to the same dataset */
};

/* Both may commit. `request` is NULL unless the write defers, and its arguments are good. */
struct joint_decision joint_transfer_meet_to_read(const struct dataset *dataset, bool defers,
                                                  const struct commit_listener *listener);
struct joint_decision joint_transfer_meet_to_write(const struct dataset *dataset, bool defers,
                                                   const struct request *request,
                                                   const struct commit_listener *listener);

/* For a call that reads what is stored, and that all ranks may or may not make. True if they did, and
 * committed. */
bool joint_transfer_meet_to_commit(struct file *file, hid_t location, const struct commit_listener *listener);

/* After a write to a dataset that does not defer. No rank returns before all have written. */
void joint_transfer_part(struct joint_decision decision, const struct file *file);

/* For a dataset that defers; also on a rank that has failed. The failure is agreed only if it goes through.
 */
void joint_transfer_write(struct joint_decision decision, struct dataset *dataset, const char *path,
                          struct request *request, hid_t transfer_list,
                          const struct commit_listener *listener, struct failure *failure);

#endif
