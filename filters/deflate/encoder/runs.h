/* The quickest parser: its only matches are runs, which repeat at one short distance. Vectors find them. */
#ifndef FILTERS_DEFLATE_ENCODER_RUNS_H
#define FILTERS_DEFLATE_ENCODER_RUNS_H

#include "filters/deflate/encoder/tokens.h"

void runs_parse(struct parse *parse, size_t distance);

/* Takes no run at all: where runs are short and literals cheap, that is smaller and quicker to read. */
void runs_parse_none(struct parse *parse);

/* After a longest match, takes those with which the run goes on. */
struct parse runs_continue(struct parse parse, size_t distance);

/* The first position where a long run goes on at the parse's period, or else its end. */
size_t runs_find_long(const struct parse *parse);

/* Parses the run that goes on at the position, and nothing else. */
void runs_parse_one(struct parse *parse);

#endif
