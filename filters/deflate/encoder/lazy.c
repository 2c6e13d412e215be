#include "filters/deflate/encoder/lazy.h"

#include "filters/deflate/encoder/vectors.h"

enum {
    HASHED_BYTES = 4,
    HEAD_OFFSET = WINDOW_BYTES + 1, /* puts an empty head outside the window */
};

/*
 * At the hasty levels one different match changes all that follow, for better or worse, so the search has to
 * be zlib's own. That stops short of the window's end, and of the chunk's first byte.
 */
enum { ZLIB_REACH_BYTES = WINDOW_BYTES - 262 };

struct effort {
    unsigned depth;        /* positions to try for one match */
    unsigned nice_bytes;   /* a match this long ends the search */
    unsigned insert_bytes; /* the inside of a longer match is not entered in the chains; 0 enters all */
    unsigned lazy_bytes;   /* a match this long is not held back */
    unsigned good_bytes;   /* a match this long is held back for a quarter of the search only */
};

/* Close to zlib's, so that both the size and the time to read it back are. */
static const struct effort efforts[] = {
    [1] = {4, 8, 4, 0, 0},      [2] = {8, 16, 5, 0, 0},        [3] = {32, 32, 6, 0, 0},
    [4] = {16, 16, 0, 5, 4},    [5] = {32, 32, 0, 16, 8},      [6] = {128, 128, 0, 16, 8},
    [7] = {256, 128, 0, 32, 8}, [8] = {1024, 258, 0, 128, 32}, [9] = {4096, 258, 0, 258, 32},
};

struct match {
    size_t length, distance;
};

/* Small chunks use part of the tables, which is quicker to clear. */
void lazy_start(struct lazy *lazy, size_t in_bytes)
{
    unsigned bits = floor_log2((uint32_t)smaller(in_bytes | 64, WINDOW_BYTES)) + 2;
    unsigned hash_bits = (unsigned)smaller(bits, LAZY_MAX_HASH_BITS);
    unsigned triple_bits = (unsigned)smaller(bits + 1, LAZY_MAX_TRIPLE_BITS);

    lazy->inserted = 0;
    lazy->hash_shift = 32 - hash_bits;
    lazy->triple_shift = 32 - triple_bits;
    memset(lazy->heads, 0, sizeof *lazy->heads << hash_bits);
    memset(lazy->triples, 0, sizeof *lazy->triples << triple_bits);
}

/* The tables, with their settings in registers. */
struct finder {
    struct lazy *lazy;
    const uint8_t *in;
    size_t inserted;
    unsigned hash_shift, triple_shift;
    unsigned drop_bits; /* 8 if chains link three bytes, and 0 if four */
};

/* How far back the same hashes were last seen. */
struct sightings {
    size_t chain, triple;
};

/* Its collisions shape which matches the hasty levels find, and on integers often for the better. */
static inline uint32_t zlib_hash(uint32_t word)
{
    return ((word & 0xff) << 10 ^ (word >> 8 & 0xff) << 5 ^ (word >> 16 & 0xff)) & 0x7fff;
}

SPECIALISED struct sightings insert(struct finder *finder)
{
    size_t position = finder->inserted++;
    uint32_t word = load_le32(finder->in + position), stamp = (uint32_t)position + HEAD_OFFSET;
    uint32_t key = finder->drop_bits ? zlib_hash(word) : word;
    uint32_t *head = &finder->lazy->heads[finder->drop_bits && finder->hash_shift == 32 - LAZY_MAX_HASH_BITS
                                              ? key
                                              : key * HASH_MULTIPLIER >> finder->hash_shift];
    struct sightings seen = {.chain = stamp - *head};

    finder->lazy->links[position % WINDOW_BYTES] = (uint16_t)(position - smaller(seen.chain, WINDOW_BYTES));
    *head = stamp;
    if (!finder->drop_bits) {
        uint16_t *triple = &finder->lazy->triples[word * (HASH_MULTIPLIER << 8) >> finder->triple_shift];
        seen.triple = (uint16_t)(position - *triple);
        *triple = (uint16_t)position;
    }
    return seen;
}

/* Enters the positions that were passed over, as far as they are still in the window. */
SPECIALISED void catch_up(struct finder *finder, size_t position)
{
    finder->inserted = larger(finder->inserted, position - smaller(position, WINDOW_BYTES));
    while (finder->inserted < position)
        insert(finder);
}

static inline struct finder finder_of(struct lazy *lazy, const uint8_t *in, bool hasty)
{
    return (struct finder){lazy, in, lazy->inserted, lazy->hash_shift, lazy->triple_shift, hasty ? 8 : 0};
}

/*
 * Entering runs is slow, and a search never gets past the latest ones, which catch_up() is left to enter.
 * A hasty search does get past them, since it goes on to enter so few.
 */
void lazy_learn(struct lazy *lazy, unsigned level, const struct parse *parse, size_t begin)
{
    enum { LATEST_BYTES = 256 };
    struct finder finder = finder_of(lazy, parse->in, false);
    size_t at =
        larger(larger(lazy->inserted, begin), parse->position - smaller(parse->position, WINDOW_BYTES));

    for (; level > MAX_HASTY_LEVEL && at + LATEST_BYTES <= parse->position; at += 32) {
        for (uint32_t varied = varied_bits_32(parse->in + at); varied; varied &= varied - 1) {
            finder.inserted = at + (size_t)__builtin_ctz(varied);
            insert(&finder);
        }
    }
    lazy->inserted = at;
}

/* The longest match at the next position if it beats `best`, or else `best`. */
SPECIALISED struct match search(struct finder *finder, size_t in_bytes, struct match best, unsigned depth,
                                size_t nice_bytes)
{
    size_t position = finder->inserted;
    struct sightings seen = insert(finder);
    const uint8_t *at = finder->in + position;
    uint32_t word = load_le32(at);

    if (!finder->drop_bits && best.length < MIN_MATCH && (load_le32(at - seen.triple) ^ word) << 8 == 0 &&
        seen.triple - 1 < MAX_TRIPLE_DISTANCE)
        best = (struct match){MIN_MATCH, seen.triple};

    /* A better match agrees on the four bytes that end just beyond the best one, so they are tried first. */
    size_t tail = best.length > MIN_MATCH ? best.length - MIN_MATCH : 0;
    size_t reach_bytes = finder->drop_bits ? smaller(ZLIB_REACH_BYTES, position) : WINDOW_BYTES;
    uint32_t link = (uint32_t)(position - seen.chain), tail_word = load_le32(at + tail);
    for (size_t distance = seen.chain; distance < reach_bytes; distance = (uint16_t)(position - link)) {
        const uint8_t *earlier = at - distance;

        link = finder->lazy->links[link % WINDOW_BYTES];
        if ((load_le32(earlier + tail) ^ tail_word) << (best.length ? 0 : finder->drop_bits) == 0) {
            size_t limit = smaller(MAX_MATCH, in_bytes - position),
                   length = common_length(at, earlier, limit);
            if (length > best.length && length >= MIN_MATCH) {
                best = (struct match){length, distance};
                if (length >= smaller(nice_bytes, limit))
                    break;
                tail = length - MIN_MATCH;
                tail_word = load_le32(at + tail);
            }
        }
        if (--depth == 0)
            break;
    }
    return best;
}

/* A byte more is taken to save 4 bits, against one for each doubling of the distance. */
static inline bool is_worth_a_literal(struct match later, struct match now)
{
    return 4 * (later.length - now.length) + floor_log2((uint32_t)now.distance) >
           floor_log2((uint32_t)later.distance);
}

/* Where two longest matches in a row have had one distance, a search would only go on finding it. */
static inline bool goes_on(const uint8_t *at, size_t left_bytes, size_t distance)
{
    return left_bytes >= MAX_MATCH && common_length(at, at - distance, MAX_MATCH) == MAX_MATCH;
}

/* The last three bytes cannot be hashed as a word. A match for them counts only in a tiny chunk. */
static void parse_tail(struct parse *parse)
{
    const uint8_t *at = parse->in + parse->position;

    if (parse->position < parse->end && parse->position + MIN_MATCH == parse->in_bytes &&
        parse->in_bytes < KIB) {
        for (size_t distance = 1; distance <= smaller(parse->position, MAX_MATCH); distance++) {
            if (memcmp(at, at - distance, MIN_MATCH) == 0) {
                parse->next_token = tokens_put_match(parse->next_token, MIN_MATCH, distance);
                parse->position += MIN_MATCH;
                return;
            }
        }
    }
    while (parse->position < parse->end)
        *parse->next_token++ = parse->in[parse->position++];
}

SPECIALISED void parse_batch(struct lazy *lazy, struct effort effort, bool hasty, struct parse *parse)
{
    const uint8_t *in = parse->in;
    size_t position = parse->position, in_bytes = parse->in_bytes, last_distance = 0;
    size_t end = smaller(parse->end, in_bytes - smaller(in_bytes, HASHED_BYTES - 1));
    uint16_t *next = parse->next_token;
    struct finder finder = finder_of(lazy, in, hasty);

    while (position < end && next < parse->token_limit) {
        size_t stop = smaller(end, position + (size_t)(parse->token_limit - next));
        struct match match = {0};

        catch_up(&finder, position);
        while (
            position < stop &&
            !(match = search(&finder, in_bytes, (struct match){0}, effort.depth, effort.nice_bytes)).length)
            *next++ = in[position++];
        if (!match.length)
            break;

        while (!hasty && match.length < effort.lazy_bytes && position + match.length + 1 < in_bytes) {
            unsigned depth = match.length >= effort.good_bytes ? effort.depth / 4 : effort.depth;
            struct match later = search(&finder, in_bytes, match, depth, effort.nice_bytes);
            if (!is_worth_a_literal(later, match))
                break;
            *next++ = in[position++];
            match = later;
        }

        bool steady = !hasty && match.length == MAX_MATCH && match.distance == last_distance;
        do {
            next = tokens_put_match(next, match.length, match.distance);
            position += match.length;
        } while (steady && position < end && next < parse->token_limit &&
                 goes_on(in + position, in_bytes - position, match.distance));
        last_distance = match.length == MAX_MATCH ? match.distance : 0;
        if (hasty && match.length > effort.insert_bytes)
            finder.inserted = position;
    }
    lazy->inserted = finder.inserted;
    parse->position = position;
    parse->next_token = next;
    if (position >= end)
        parse_tail(parse);
}

SPECIALISED void parse_at_level(struct lazy *lazy, unsigned level, struct parse *parse)
{
    if (efforts[level].insert_bytes)
        parse_batch(lazy, efforts[level], true, parse);
    else
        parse_batch(lazy, efforts[level], false, parse);
}

#ifdef WITH_AVX2
WITH_AVX2 static void lazy_parse_with_avx2(struct lazy *lazy, unsigned level, struct parse *parse)
{
    parse_at_level(lazy, level, parse);
}
#endif

void lazy_parse(struct lazy *lazy, unsigned level, struct parse *parse)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        lazy_parse_with_avx2(lazy, level, parse);
        return;
    }
#endif
    parse_at_level(lazy, level, parse);
}
