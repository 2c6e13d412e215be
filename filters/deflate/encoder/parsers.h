/* The parsers behind one interface. */
#ifndef FILTERS_DEFLATE_ENCODER_PARSERS_H
#define FILTERS_DEFLATE_ENCODER_PARSERS_H

#include "filters/deflate/encoder/greedy.h"
#include "filters/deflate/encoder/histogram.h"
#include "filters/deflate/encoder/lazy.h"

/* From the quickest to the most thorough. The greedy ones are named for their shortest match. */
enum parser { PARSER_LITERALS, PARSER_RUNS, PARSER_GREEDY_4, PARSER_GREEDY_3, PARSER_LAZY };

struct parsers {
    unsigned level;
    struct greedy greedy;
    struct lazy lazy;
};

/* Forgets the last chunk. */
void parsers_reset(struct parsers *parsers, unsigned level);

/* Readies a parser to go on from where `batch` is. Its matches need reach no further back than `begin`. */
void parsers_start(struct parsers *parsers, enum parser parser, const struct parse *batch, size_t begin);

/* Fills the batch, and counts its symbols. */
void parsers_run(struct parsers *parsers, enum parser parser, struct parse *batch,
                 struct histogram *histogram);

#endif
