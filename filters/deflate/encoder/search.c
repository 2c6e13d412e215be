#include "filters/deflate/encoder/search.h"

#include "filters/deflate/encoder/runs.h"
#include "filters/deflate/encoder/vectors.h"

/* Links are made this far ahead, so that they are still in the cache when they are used. */
enum { STEP_BYTES = 8 * KIB };

enum { PROBE_BYTES = 32, MAX_WAITING_LITERALS = 256 };

/* Rough costs in bits: of a match but for its distance's extra bits, and of a literal. */
enum { MATCH_BITS = 12, LITERAL_BITS = 7 };

/* A match is put off by this much at most. */
enum { MAX_DELAY_BYTES = 8 };

/* With fewer tries left, a search hurries through runs. */
enum { FEW_TRIES = 32 };

/* From this depth on, a longer match is always worth a literal, as it is to zlib at levels 7 to 9. */
enum { THOROUGH_DEPTH = 128 };

struct match {
    size_t length, distance;
};

/* Where the search stands. The first two fields are constants. */
struct place {
    bool wide;
    enum keys keys;
    const struct search *search;
    const uint8_t *in;
    size_t in_bytes, position;
};

void search_start(struct search *search, const struct parse *parse, unsigned level)
{
    /* A long key spans an element and the start of the next. */
    const unsigned long_key_bytes = parse->period < 4 ? 6 : parse->period < 8 ? 8 : LINKS_MAX_KEY_BYTES;
    const bool hasty = level <= MAX_HASTY_LEVEL;

    search->begin = 0;
    search->max_triple_distance = hasty ? WINDOW_BYTES : MAX_TRIPLE_DISTANCE;
    links_start(&search->short_links, parse, MIN_MATCH, hasty);
    links_start(&search->long_links, parse, long_key_bytes, hasty);
}

SPECIALISED const struct links *first_links(struct place place)
{
    return place.keys & KEYS_SHORT ? &place.search->short_links : &place.search->long_links;
}

SPECIALISED uint64_t marks_from(struct place place, size_t position)
{
    return (place.keys & KEYS_SHORT ? links_marks(&place.search->short_links, position) : 0) |
           (place.keys & KEYS_LONG ? links_marks(&place.search->long_links, position) : 0);
}

SPECIALISED size_t length_limit(struct place place)
{
    return smaller(MAX_MATCH, place.in_bytes - place.position);
}

SPECIALISED struct match measure(struct place place, size_t distance)
{
    const uint8_t *at = place.in + place.position;

    if (__builtin_expect(place.position + PROBE_BYTES <= place.in_bytes, 1)) {
        const uint32_t different = ~equal_bits_32(place.wide, at, at - distance);
        if (__builtin_expect(different != 0, 1))
            return (struct match){(size_t)__builtin_ctz(different), distance};
    }
    return (struct match){common_length(place.wide, at, at - distance, length_limit(place)), distance};
}

static inline size_t bits_of(struct match match)
{
    return MATCH_BITS + floor_log2((uint32_t)match.distance);
}

/* It must be longer, by enough to pay for a greater distance. */
static inline bool is_better(struct match other, struct match best)
{
    return other.length > best.length &&
           bits_of(best) + (other.length - best.length) * LITERAL_BITS > bits_of(other);
}

/* A match that starts a byte later must be longer, and with its literal cost less for each byte. */
static inline bool is_worth_a_literal(struct match later, struct match now)
{
    return later.length > now.length &&
           (later.length + 1) * bits_of(now) > now.length * (bits_of(later) + LITERAL_BITS);
}

/* Links pass through a run a byte at a time, and would use up the tries. This goes on towards its start. */
static inline size_t up_the_run(const struct links *links, size_t key, size_t distance, size_t reach)
{
    enum { MOST_STEPS = 8 };
    const size_t limit = smaller(distance + MOST_STEPS, reach);

    while (distance < limit && links_distance(links, key - distance) == 1)
        distance++;
    return distance;
}

/*
 * Gives a better match at the place, or else `best`, which is no shorter than a key. `passed` is 0, or the
 * distance of a match at the place up to which the search has come.
 */
SPECIALISED struct match improve(struct place place, struct match best, size_t passed, unsigned tries)
{
    const struct links *long_links = &place.search->long_links;

    while (best.length < length_limit(place)) {
        const bool is_long = place.keys == KEYS_BOTH && best.length + 1 >= long_links->key_bytes;
        const struct links *links = is_long ? long_links : first_links(place);
        const size_t last_key = place.position + best.length + 1 - links->key_bytes;
        const size_t reach = links_reach(links, place.position);

        /* The key whose next link leads further is likely to be the rarer. A link of 0 leads nowhere. */
        const size_t from = best.length >= links->key_bytes && passed <= reach ? passed : 0;
        const size_t first_step = links_distance(links, place.position - from);
        const size_t last_step = links_distance(links, last_key);
        const size_t key = from + first_step > last_step ? place.position : last_key;
        struct match other = {0};

        if (!first_step | !last_step)
            break;
        for (size_t step = larger(from + first_step, last_step);;
             step = links_distance(links, key - other.distance)) {
            if (step - 1 >= reach - other.distance)
                return best;
            const size_t distance = other.distance + step;
            other = measure(place, step == 1 && other.distance && tries < FEW_TRIES
                                       ? up_the_run(links, key, distance, reach)
                                       : distance);
            if (is_better(other, best))
                break;
            if (--tries == 0)
                return best;
        }
        best = other;
        passed = best.distance;
        if (--tries == 0)
            break;
    }
    return best;
}

/* The match at the nearest link. It may be too short to use, since marks rest on hashes. */
SPECIALISED struct match first_match(struct place place, struct effort effort)
{
    size_t distance = links_distance(first_links(place), place.position);

    if (effort.is_exhaustive && !(marks_from(place, place.position) & 1)) {
        distance = links_behind_collisions(first_links(place), place.position);
        return distance ? measure(place, distance) : (struct match){0};
    }
    if (place.keys != KEYS_BOTH)
        return measure(place, distance);

    /* Only one of the two need be marked. */
    size_t long_distance = links_distance(&place.search->long_links, place.position);
    distance = distance - 1 < WINDOW_BYTES ? distance : long_distance;
    long_distance = long_distance - 1 < WINDOW_BYTES ? long_distance : distance;

    const struct match near = measure(place, distance), far = measure(place, long_distance);
    return near.length < MIN_MATCH || is_better(far, near) ? far : near;
}

/* Moves the place on if a later match is worth the literals before it. */
SPECIALISED struct match find(struct place *place, struct effort effort)
{
    struct match best = first_match(*place, effort);

    if (best.length < first_links(*place)->key_bytes)
        return best;
    if (effort.depth > 1)
        best = improve(*place, best, best.distance, effort.depth - 1);
    for (size_t delay = 0; effort.lazy_depth && delay < MAX_DELAY_BYTES; delay++) {
        struct place next = *place;
        next.position++;

        const struct match later = improve(next, best, 0, effort.lazy_depth);
        if (effort.depth >= THOROUGH_DEPTH ? later.length == best.length : !is_worth_a_literal(later, best))
            break;
        best = later;
        *place = next;
    }
    return best;
}

/* After a longest match, takes those that follow at its distance, until a run offers a cheaper one. */
SPECIALISED void go_on(struct place place, struct parse *parse, size_t distance, size_t end)
{
    if (distance == 1)
        *parse = runs_continue(*parse, 1);
    while (parse->position < end && parse->next_token < parse->token_limit &&
           parse->in_bytes - parse->position >= MAX_MATCH) {
        const uint8_t *at = parse->in + parse->position;
        const size_t nearest = links_distance(first_links(place), parse->position);

        if ((nearest <= parse->period && nearest < distance) ||
            common_length(place.wide, at, at - distance, MAX_MATCH) < MAX_MATCH)
            break;
        parse->next_token = tokens_put_match(parse->next_token, MAX_MATCH, distance);
        parse->position += MAX_MATCH;
    }
}

/* A key whose link was lost or never made leaves the start of a match unmarked. */
SPECIALISED bool reaches_back(struct place place, struct match match, size_t literals)
{
    const uint8_t *before = place.in + place.position - 1;

    return place.position > match.distance &&
           (*before == *(before - match.distance)) & (place.position > literals) & (match.length < MAX_MATCH);
}

SPECIALISED void parse_step(struct place place, struct effort effort, struct parse *parse, size_t end)
{
    const uint16_t *token_limit = parse->token_limit;
    const size_t max_triple_distance = place.search->max_triple_distance;
    uint16_t *next = parse->next_token;
    size_t literals = place.position; /* those from here to the place are yet to be put */

    while (place.position < end && next < token_limit) {
        const uint64_t marks = marks_from(place, place.position) | effort.is_exhaustive;
        struct match match = {0};

        if (marks) {
            place.position += (size_t)__builtin_ctzll(marks);
            if (place.position < end)
                match = find(&place, effort);
        } else {
            place.position |= LINKS_SPAN - 1;
        }

        if (match.length < MIN_MATCH + (size_t)(match.distance > max_triple_distance)) {
            place.position = smaller(place.position + 1, end);
            if (place.position - literals >= MAX_WAITING_LITERALS) {
                next = tokens_put_literals(next, place.in + literals, place.position - literals,
                                           place.in_bytes - place.position);
                literals = place.position;
            }
            continue;
        }

        for (; __builtin_expect(reaches_back(place, match, literals), 0); match.length++)
            place.position--;
        next = tokens_put_literals(next, place.in + literals, place.position - literals,
                                   place.in_bytes - place.position);
        next = tokens_put_match(next, match.length, match.distance);
        place.position += match.length;
        if (match.length == MAX_MATCH) {
            parse->position = place.position;
            parse->next_token = next;
            go_on(place, parse, match.distance, end);
            place.position = parse->position;
            next = parse->next_token;
        }
        literals = place.position;
    }
    parse->next_token = tokens_put_literals(next, place.in + literals, place.position - literals,
                                            place.in_bytes - place.position);
    parse->position = place.position;
}

/* The quickest efforts get loops of their own. */
SPECIALISED void parse_with_keys(bool wide, enum keys keys, const struct search *search, struct effort effort,
                                 struct parse *parse, size_t end)
{
    const struct place place = {wide, keys, search, parse->in, parse->in_bytes, parse->position};
    const bool is_quick = keys != KEYS_BOTH && !effort.is_exhaustive;

    if (is_quick && effort.depth == 1 && effort.lazy_depth == 0)
        parse_step(place, (struct effort){.depth = 1}, parse, end);
    else if (is_quick && effort.depth <= 2 && effort.lazy_depth == 1)
        parse_step(place, (struct effort){.depth = effort.depth == 1 ? 1 : 2, .lazy_depth = 1}, parse, end);
    else
        parse_step(place, effort, parse, end);
}

SPECIALISED void parse_batch(bool wide, struct search *search, struct effort effort, struct parse *parse)
{
    while (parse->position < parse->end && parse->next_token < parse->token_limit) {
        const size_t begin = larger(search->begin, parse->position - smaller(parse->position, WINDOW_BYTES));
        const size_t end = smaller(parse->end, parse->position + STEP_BYTES);

        if (effort.keys & KEYS_SHORT)
            links_cover(&search->short_links, begin, end + MAX_MATCH + MAX_DELAY_BYTES);
        if (effort.keys & KEYS_LONG)
            links_cover(&search->long_links, begin, end + MAX_MATCH + MAX_DELAY_BYTES);

        if (effort.keys == KEYS_SHORT)
            parse_with_keys(wide, KEYS_SHORT, search, effort, parse, end);
        else if (effort.keys == KEYS_LONG)
            parse_with_keys(wide, KEYS_LONG, search, effort, parse, end);
        else
            parse_with_keys(wide, KEYS_BOTH, search, effort, parse, end);
    }
}

#ifdef WITH_AVX2
WITH_AVX2 static void search_parse_with_avx2(struct search *search, struct effort effort, struct parse *parse)
{
    parse_batch(true, search, effort, parse);
}
#endif

void search_parse(struct search *search, struct effort effort, struct parse *parse)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        search_parse_with_avx2(search, effort, parse);
        return;
    }
#endif
    parse_batch(false, search, effort, parse);
}
