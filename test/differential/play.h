/* The course of a seed: it draws the files, and then their steps. */
#ifndef DIFFERENTIAL_PLAY_H
#define DIFFERENTIAL_PLAY_H

#include "sequence.h"

/* How many ranks play this seed in a job of `job_ranks`. */
int play_ranks(uint64_t seed, int job_ranks);

/* Collective over the team. Plays all the seed's files, and gives the number of this rank's routed writes. */
unsigned play_seed(const struct sequence *given);

#endif
