/* Holds what the team did against the reference. */
#ifndef DIFFERENTIAL_COMPARE_H
#define DIFFERENTIAL_COMPARE_H

#include "selection.h"
#include "sequence.h"

/* A rank of the team keeps what a read returned; the reference compares its own result with that. */
void compare_read(struct sequence *sequence, int rank, const unsigned char *result, size_t bytes);

/* Reads a box through `handle`, and does the same with it. */
void compare_box(struct sequence *sequence, int rank, const struct dataset *dataset, hid_t handle,
                 const struct box *box);

/* For the reference, at the end: the extents, values and stored chunks of the team's file. */
void compare_files(const struct sequence *sequence);

/* How many stored chunks this process has compared byte for byte. */
extern unsigned long compared_chunks;

/* How many chunks of files that were only ever serial have deflate bytes that zlib would not give. */
extern unsigned long own_serial_chunks;

#endif
