/* The quickest parser: runs of one byte are its only matches, and vectors find them. */
#ifndef FILTERS_DEFLATE_ENCODER_RUNS_H
#define FILTERS_DEFLATE_ENCODER_RUNS_H

#include "filters/deflate/encoder/tokens.h"

void runs_parse(struct parse *parse);

/* Takes no run at all: where runs are short and literals cheap, that is smaller and quicker to read. */
void runs_parse_none(struct parse *parse);

/* After MAX_MATCH equal bytes, takes the long matches with which the run goes on. */
struct parse runs_continue(struct parse parse);

/* The first position from `position` on where a long run goes on from the byte before, or else `end`. */
size_t runs_find_long(const uint8_t *in, size_t position, size_t end);

/* Parses the run that goes on at the position, and nothing else. */
void runs_parse_one(struct parse *parse);

#endif
