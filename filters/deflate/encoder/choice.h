/*
 * Holds the size bound. A search about as deep as zlib's is the reference. A quicker parser gets a region
 * only if what it loses against the reference fits what the chunk has to spare, and only while it does as
 * well as its trial promised.
 */
#ifndef FILTERS_DEFLATE_ENCODER_CHOICE_H
#define FILTERS_DEFLATE_ENCODER_CHOICE_H

#include "filters/deflate/encoder/trial.h"

struct chooser {
    struct blocks *blocks;
    struct search *search;
    unsigned level;
    bool is_shuffled;
    double allowance;   /* the share of the output that may be lost */
    double spare_bytes; /* allowed for the regions so far, and not lost in them */
    double out_bytes;   /* of those regions */
};

struct choice {
    struct parser parser;
    double loss;        /* as a share of the region's output */
    double token_count; /* that a trial has promised for the region, or 0 */
};

/* For the region in which the blocks end. */
struct choice choice_make(const struct chooser *chooser, const struct region *region);

/* Whether the blocks may take the batch that the choice has made. If not, the choice becomes a better one. */
bool choice_confirm(const struct chooser *chooser, const struct region *region, struct choice *choice,
                    const struct parse *batch);

/* Books a region that has come to `out_bytes`. */
void choice_settle(struct chooser *chooser, const struct region *region, struct choice choice,
                   size_t out_bytes);

#endif
