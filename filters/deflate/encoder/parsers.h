/* The parsers behind one interface. */
#ifndef FILTERS_DEFLATE_ENCODER_PARSERS_H
#define FILTERS_DEFLATE_ENCODER_PARSERS_H

#include "filters/deflate/encoder/runs.h"
#include "filters/deflate/encoder/search.h"

enum parser_kind {
    PARSER_LITERALS,
    PARSER_RUNS, /* at the parse's period */
    PARSER_BYTE_RUNS,
    PARSER_SEARCH,
};

struct parser {
    enum parser_kind kind;
    struct effort effort; /* of a search */
};

/* Fills the batch. */
static inline void parsers_run(struct search *search, struct parser parser, struct parse *batch)
{
    if (parser.kind == PARSER_LITERALS)
        runs_parse_none(batch);
    else if (parser.kind == PARSER_SEARCH)
        search_parse(search, parser.effort, batch);
    else
        runs_parse(batch, parser.kind == PARSER_RUNS ? batch->period : 1);
}

#endif
