/* Holds what the team did against the reference. */
#ifndef DIFFERENTIAL_COMPARE_H
#define DIFFERENTIAL_COMPARE_H

#include "sequence.h"

/* A rank of the team keeps what a read returned; the reference compares its own result with that. */
void compare_read(struct sequence *sequence, int rank, const unsigned char *result, size_t bytes);

/* For the reference, at the end: the extents, values and stored chunks of the team's file. */
void compare_files(const struct sequence *sequence);

/* How many stored chunks this process has compared byte for byte. */
extern unsigned long compared_chunks;

#endif
