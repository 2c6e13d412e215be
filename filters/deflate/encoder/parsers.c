#include "filters/deflate/encoder/parsers.h"

#include "filters/deflate/encoder/runs.h"

void parsers_reset(struct parsers *parsers, unsigned level)
{
    parsers->level = level;
    parsers->lazy.inserted = SIZE_MAX;
}

void parsers_start(struct parsers *parsers, enum parser parser, const struct parse *batch, size_t begin)
{
    if (parser == PARSER_GREEDY_4) {
        greedy_start(&parsers->greedy, 0, batch, begin);
    } else if (parser == PARSER_GREEDY_3) {
        bool hasty = parsers->level <= MAX_HASTY_LEVEL;
        greedy_start(&parsers->greedy, hasty ? WINDOW_BYTES : MAX_TRIPLE_DISTANCE, batch, begin);
    } else if (parser == PARSER_LAZY) {
        /* Its tables serve from one region to the next, unless a trial has taken them ahead. */
        if (parsers->lazy.inserted > batch->position)
            lazy_start(&parsers->lazy, batch->in_bytes);
        lazy_learn(&parsers->lazy, parsers->level, batch, begin);
    }
}

void parsers_run(struct parsers *parsers, enum parser parser, struct parse *batch,
                 struct histogram *histogram)
{
    const uint16_t *tokens = batch->next_token;

    if (parser == PARSER_LITERALS)
        runs_parse_none(batch);
    else if (parser == PARSER_RUNS)
        runs_parse(batch);
    else if (parser == PARSER_LAZY)
        lazy_parse(&parsers->lazy, parsers->level, batch);
    else
        greedy_parse(&parsers->greedy, batch);
    histogram_count(histogram, tokens, (size_t)(batch->next_token - tokens));
}
