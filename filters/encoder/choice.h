/*
 * Chooses the quickest parser that a region can afford. The lazy parser stands for zlib. What quicker ones
 * lose against it comes out of an allowance that grows with the output, so the many bytes of a noisy plane
 * pay for haste on the others.
 */
#ifndef FILTERS_ENCODER_CHOICE_H
#define FILTERS_ENCODER_CHOICE_H

#include "filters/encoder/blocks.h"
#include "filters/encoder/parsers.h"
#include "filters/encoder/survey.h"

struct choice {
    enum parser parser;
    struct run_style run_style;
};

/* A trial uses the parsers, and the room for the next batch. */
struct chooser {
    struct blocks *blocks;
    struct parsers *parsers;
    const struct survey *survey;
    int64_t lost_bytes;               /* an estimate, for the chunk so far */
    int64_t stored_bytes, saved_time; /* of noise, and what storing it saves a reader */
    bool trial_failed;                /* one has ended with the lazy parser */
};

/* The style of runs that reads back about as quickly as zlib's at a level. */
struct run_style choice_run_style(unsigned level);

/* For the region that the survey has just seen. */
struct choice choice_make(struct chooser *chooser);

/* Whether a batch that the greedy parser made without a survey can be kept. */
bool choice_keep_greedy(struct chooser *chooser, const struct histogram *histogram);

/* Accounts for `in_bytes` of noise that were stored rather than coded, and came to `out_bytes`. */
void choice_note_stored(struct chooser *chooser, size_t in_bytes, size_t out_bytes);

#endif
