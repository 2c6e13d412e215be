/*
 * The parser that searches. Any longer match than the one in hand has the key that ends on its first wrong
 * byte. That key is as a rule far rarer than the first one, so its links lead there in fewer steps.
 */
#ifndef FILTERS_DEFLATE_ENCODER_SEARCH_H
#define FILTERS_DEFLATE_ENCODER_SEARCH_H

#include "filters/deflate/encoder/links.h"

/* A short key finds every match. Among few values, a long one finds the good ones in far fewer steps. */
enum keys { KEYS_SHORT = 1, KEYS_LONG = 2, KEYS_BOTH = KEYS_SHORT | KEYS_LONG };

struct effort {
    enum keys keys;
    unsigned depth;      /* distances to try for each match */
    unsigned lazy_depth; /* and for a better one that starts a byte later */
    bool is_exhaustive;  /* it also looks behind links that lead to another key with the same hash */
};

struct search {
    size_t max_triple_distance;
    size_t begin; /* links are not made for what lies before */
    struct links short_links, long_links;
};

/* Forgets the last input. */
void search_start(struct search *search, const struct parse *parse, unsigned level);

void search_parse(struct search *search, struct effort effort, struct parse *parse);

#endif
