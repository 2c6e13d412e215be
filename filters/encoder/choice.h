/*
 * Chooses the quickest parsers that a chunk can afford. The lazy parser stands for zlib. What quicker ones
 * lose against it comes out of an allowance that grows with the output. Regions are planned together, so the
 * many bytes of a noisy plane, and what the runs parser gains on a top plane, pay for haste on the others.
 */
#ifndef FILTERS_ENCODER_CHOICE_H
#define FILTERS_ENCODER_CHOICE_H

#include "filters/encoder/trial.h"

enum { MAX_PLANNED_REGIONS = 16 };

/* Shorter planes are planned one by one: they may repeat each other, and a trial costs as much as a plane. */
enum { MIN_PLANNED_BYTES = 2 * WINDOW_BYTES };

/* Against the lazy parser, by estimate. */
struct account {
    int64_t lost_bytes;
    int64_t stored_bytes; /* of noise, which a reader only copies */
    int64_t excess_time;  /* for a reader */
};

struct chooser {
    struct blocks *blocks;
    struct parsers *parsers;
    struct account spent; /* on the chunk so far */
    bool trial_failed;    /* one has ended with the lazy parser */
};

/* The style of runs that reads back about as quickly as zlib's at a level. */
struct run_style choice_run_style(unsigned level);

/* Gives a choice for each of the next regions. */
void choice_make(struct chooser *chooser, const struct region *regions, size_t count, struct choice *choices);

/* Whether a batch that the greedy parser made without a survey can be kept. */
bool choice_keep_greedy(struct chooser *chooser, const struct histogram *histogram);

#endif
