/* Tries a parser on an excerpt of a region, for size and for the time that zlib would take to read it. */
#ifndef FILTERS_DEFLATE_ENCODER_TRIAL_H
#define FILTERS_DEFLATE_ENCODER_TRIAL_H

#include "filters/deflate/encoder/blocks.h"
#include "filters/deflate/encoder/parsers.h"
#include "filters/deflate/encoder/survey.h"

/* Tenths of a nanosecond that zlib 1.2.13 took to inflate, on one machine. Only their ratios matter. */
enum { LITERAL_TIME = 32, MATCH_TIME = 150, RUN_BYTE_TIME = 22, NEAR_BYTE_TIME = 10, FAR_BYTE_TIME = 5 };

struct choice {
    enum parser parser;
    struct run_style run_style;
};

/* What the patterned tiles would come to, if they were all like the excerpt. */
struct outcome {
    int64_t bytes, read_time;
    int64_t doubt_bytes; /* how far off a difference from `bytes` may be */
};

/* Uses the parsers' tables, and the room for the next batch. */
struct outcome trial_run(struct blocks *blocks, struct parsers *parsers, const struct region *region,
                         struct excerpt excerpt, struct choice choice);

#endif
