/*
 * What a choice of parsers costs, and what a chunk can afford. The lazy parser stands for zlib. What quicker
 * ones lose against it, in size and in a reader's time, comes out of allowances that grow with the output.
 */
#ifndef FILTERS_DEFLATE_ENCODER_BUDGET_H
#define FILTERS_DEFLATE_ENCODER_BUDGET_H

#include "filters/deflate/encoder/trial.h"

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
    size_t in_bytes;      /* of the chunk, or of the slice of it that is being encoded */
    size_t planned_bytes; /* of those, up to the end of the present plan */
    struct account spent; /* on them so far */
    bool is_shuffled;
    bool trial_failed; /* one has ended with the lazy parser */
};

struct option {
    struct choice choice;
    struct account cost;
    bool priced;
    bool usable; /* it is priced, and reads well */
};

/* A region on its way from the quickest parser to one that is good enough. */
struct candidate {
    const struct region *region;
    enum parser rung; /* that of runs also stands for literals */
    struct option options[PARSER_LAZY + 1];
    int64_t split_bytes;    /* what the style of its runs costs */
    unsigned excerpt_count; /* tried so far */
    struct excerpt excerpt;
    struct outcome best; /* of the lazy parser on that excerpt */
};

struct plan {
    struct chooser *chooser;
    int64_t out_bytes; /* the least that the chunk will have come to after these regions */
    size_t count;
    struct candidate candidates[MAX_PLANNED_REGIONS];
};

/* A region takes one choice up to `cut`, and another from there on. Either part may be empty. */
struct schedule {
    struct choice head, tail;
    size_t cut;
};

int64_t budget_allowance_bytes(const struct chooser *chooser, int64_t out_bytes);

/*
 * Whether the estimates can be trusted further than usual. A short region has too few tiles to tell where its
 * gains lie, a chunk that shrinks eightfold has little output to dilute an error, and at the hasty levels the
 * estimates are rougher.
 */
bool budget_is_predictable(const struct plan *plan);

/* Of the chunk so far, and of each candidate on its present rung. */
struct account budget_total(const struct plan *plan);

/* Negative if the plan is over its allowance. */
int64_t budget_spare_bytes(const struct plan *plan);
int64_t budget_spare_read_time(const struct plan *plan);

#endif
