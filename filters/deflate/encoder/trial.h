/* A real encoding of an excerpt of a region, to see what a parser would make of the whole. */
#ifndef FILTERS_DEFLATE_ENCODER_TRIAL_H
#define FILTERS_DEFLATE_ENCODER_TRIAL_H

#include "filters/deflate/encoder/blocks.h"
#include "filters/deflate/encoder/parsers.h"
#include "filters/deflate/encoder/survey.h"

/* Odd, so that rows whose length is a power of two do not give every piece the same column. */
enum { TRIAL_PIECES = 5 };

/* Its tokens go where the blocks' next batch will. */
struct trial {
    struct blocks *blocks;
    struct search *search;
    bool is_rough; /* quicker, for where an error matters little */
    struct piece {
        size_t begin, end;
    } pieces[TRIAL_PIECES];
    size_t in_bytes; /* of the pieces */
    double scale;    /* from them to the region */
};

/* For the whole region. */
struct outcome {
    double out_bytes, token_count;
    double doubt; /* about how far chance may move the ratio of two outcomes */
};

/*
 * Picks the excerpt, which is as long as the reference needs to make enough tokens. Gives its outcome.
 * It may move the search's `begin` on.
 */
struct outcome trial_start(struct trial *trial, const struct region *region, struct parser reference);

/* A parser that makes far more tokens than the reference gets a size of HUGE_VAL. */
struct outcome trial_run(const struct trial *trial, struct parser parser);

#endif
