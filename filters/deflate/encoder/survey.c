#include "filters/deflate/encoder/survey.h"

#include "filters/deflate/encoder/vectors.h"

enum { ANCHOR_SPACING = 64, SAMPLE_SPACING = 127, SPAN_BYTES = 64, COPY_BYTES = 32, NEAR_BYTES = 1024 };

typedef uint16_t word_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t signed_word_vector __attribute__((vector_size(VECTOR_BYTES)));

void survey_start(struct survey *survey, size_t period, bool far_triples)
{
    survey->period = period;
    survey->far_triples = far_triples;
    memset(survey->anchors, 0, sizeof survey->anchors);
    memset(survey->samples, 0, sizeof survey->samples);
}

enum {
    ANCHOR_FACTOR = 0x9e37,
    NEXT_ANCHOR_FACTOR = 0x6a09,
    ANCHOR_LIMIT = INT16_MAX - 65536 / ANCHOR_SPACING
};

/* Marks the anchors among every second position, by a hash of the two words that overlap there. */
static inline word_vector anchor_words(const uint8_t *at)
{
    word_vector hash =
        (word_vector)vector_load(at) * ANCHOR_FACTOR + (word_vector)vector_load(at + 1) * NEXT_ANCHOR_FACTOR;
    return (word_vector)((signed_word_vector)hash > ANCHOR_LIMIT);
}

#ifdef WITH_AVX2
WITH_AVX2 static inline uint64_t anchor_bits_with_avx2(const uint8_t *at)
{
    const __m256i own = _mm256_set1_epi16((short)ANCHOR_FACTOR), next = _mm256_set1_epi16(NEXT_ANCHOR_FACTOR);
    const __m256i limit = _mm256_set1_epi16(ANCHOR_LIMIT), words = _mm256_loadu_si256((const void *)(at + 1));
    const __m256i even = _mm256_add_epi16(_mm256_mullo_epi16(_mm256_loadu_si256((const void *)at), own),
                                          _mm256_mullo_epi16(words, next));
    const __m256i odd = _mm256_add_epi16(
        _mm256_mullo_epi16(words, own), _mm256_mullo_epi16(_mm256_loadu_si256((const void *)(at + 2)), next));

    return (uint32_t)_mm256_movemask_epi8(
        _mm256_or_si256(_mm256_srli_epi16(_mm256_cmpgt_epi16(even, limit), 8),
                        _mm256_slli_epi16(_mm256_cmpgt_epi16(odd, limit), 8)));
}
#endif

SPECIALISED uint64_t anchor_bits(bool wide, const uint8_t *span)
{
#ifdef WITH_AVX2
    if (wide)
        return anchor_bits_with_avx2(span) | anchor_bits_with_avx2(span + 32) << 32;
#endif
    (void)wide;
    const byte_vector even = {255, 0, 255, 0, 255, 0, 255, 0, 255, 0, 255, 0, 255, 0, 255, 0};
    uint64_t bits = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < SPAN_BYTES; i += VECTOR_BYTES) {
        byte_vector marks =
            ((byte_vector)anchor_words(span + i) & even) | ((byte_vector)anchor_words(span + i + 1) & ~even);
        bits |= (uint64_t)vector_bits(marks) << i;
    }
    return bits;
}

/* What a tile holds. The bytes in repeats are estimates, and count the strings that start at them. */
struct census {
    int32_t varied_bytes, run_count;
    int32_t edge_count; /* where equal bytes start or stop */
    int32_t new_bytes;
    int32_t frequent_bytes; /* strings of four bytes, other than runs, that come up again and again */
    int32_t near_bytes, middle_bytes, far_bytes; /* repeats of just three bytes */
    int32_t longer_bytes;                        /* of more */
    int32_t copied_bytes;                        /* of COPY_BYTES or more; they are among the longer ones */
    uint8_t used_bits;                           /* set in some byte outside runs */
};

/* Lists the tile's anchors, the first three of each span without a branch. Gives their number. */
SPECIALISED size_t scan_tile(bool wide, const uint8_t *tile, size_t bytes, size_t period,
                             struct census *census, uint16_t *anchors)
{
    const uint64_t top = (uint64_t)1 << 63;
    uint64_t triples_before = 0;
    size_t count = 0;

    for (size_t offset = 0; offset + SPAN_BYTES <= bytes; offset += SPAN_BYTES) {
        const uint8_t *span = tile + offset;
        uint64_t pairs = equal_bits_64(wide, span, span + period);
        uint64_t next_pairs = pairs >> 1 | (uint64_t)(span[SPAN_BYTES] == span[SPAN_BYTES + period]) << 63;
        uint64_t varied = ~(pairs | next_pairs), triples = pairs & next_pairs;
        uint64_t one_back = triples << 1 | triples_before >> 63,
                 two_back = triples << 2 | triples_before >> 62;

        census->run_count += __builtin_popcountll(triples & one_back & ~two_back);
        triples_before = triples;
        if (triples == UINT64_MAX)
            continue;
        census->varied_bytes += __builtin_popcountll(varied);
        census->edge_count += __builtin_popcountll(pairs ^ next_pairs);

        uint64_t marks = anchor_bits(wide, span) & varied;
        do {
#pragma GCC unroll 3
            for (int i = 0; i < 3; i++) {
                anchors[count] = (uint16_t)(offset + (size_t)__builtin_ctzll(marks | top));
                count += marks != 0;
                marks &= marks - 1;
            }
        } while (marks);
    }
    return count;
}

/* The spacing is prime, so that the samples fall on every byte of an element. */
static inline struct census take_samples(struct survey *survey, const uint8_t *in, size_t begin, size_t end)
{
    int32_t count = 0;
    uint32_t bits = 0;

    for (size_t position = round_up(begin, SAMPLE_SPACING); position < end; position += SAMPLE_SPACING) {
        uint32_t word = load_le32(in + position);
        uint32_t *slot = &survey->samples[word * HASH_MULTIPLIER >> (32 - SAMPLE_HASH_BITS)];

        const bool is_run = (word ^ load_le32(in + position + survey->period)) << 8 == 0;

        count += (*slot == word) & !is_run;
        bits |= is_run ? 0 : word;
        *slot = word;
    }
    return (struct census){.frequent_bytes = count * SAMPLE_SPACING,
                           .used_bits = (uint8_t)(bits | bits >> 8 | bits >> 16 | bits >> 24)};
}

SPECIALISED struct census take_census(bool wide, struct survey *survey, const uint8_t *in, size_t begin,
                                      size_t bytes)
{
    uint16_t anchors[TILE_BYTES + 1];
    struct census census = take_samples(survey, in, begin, begin + bytes);
    size_t count = scan_tile(wide, in + begin, bytes, survey->period, &census, anchors);

    census.new_bytes = (int32_t)count * ANCHOR_SPACING;
    for (size_t i = 0; i < count; i++) {
        size_t position = begin + anchors[i];
        uint32_t triple = load_le32(in + position) << 8;
        uint16_t *slot = &survey->anchors[triple * HASH_MULTIPLIER >> (32 - ANCHOR_HASH_BITS)];
        size_t distance = (uint16_t)(position - *slot);

        *slot = (uint16_t)position;
        if (load_le32(in + position - distance) << 8 != triple || distance - 1 >= WINDOW_BYTES)
            continue;

        uint32_t equal = equal_bits_32(wide, in + position, in + position - distance);
        bool longer = equal & 8, near = distance<NEAR_BYTES, far = distance> MAX_TRIPLE_DISTANCE;
        census.new_bytes -= ANCHOR_SPACING;
        census.far_bytes += (!longer & far) * ANCHOR_SPACING;
        census.middle_bytes += (!longer & !near & !far) * ANCHOR_SPACING;
        census.near_bytes += (!longer & near) * ANCHOR_SPACING;
        census.longer_bytes += longer * ANCHOR_SPACING;
        census.copied_bytes += (equal == UINT32_MAX) * ANCHOR_SPACING;
    }
    return census;
}

/* A pattern of few strings may have no anchor at all, and is then known by its lack of new ones. */
static bool is_patterned(const struct census *census)
{
    bool mostly_runs = census->edge_count > census->varied_bytes ||
                       8 * census->run_count > census->varied_bytes ||
                       (census->edge_count && census->varied_bytes < TILE_BYTES / 8);
    bool mostly_repeats = 3 * (census->new_bytes + 2 * ANCHOR_SPACING) < census->varied_bytes;

    /* Where rounding has left a few bits in each byte, a literal is cheap and most repeats are chance. */
    bool narrow = census->used_bits && __builtin_popcount(census->used_bits) <= 5;

    return mostly_runs || mostly_repeats || narrow || census->frequent_bytes > TILE_BYTES / 12;
}

/*
 * The factors are fitted to real arrays. A run between new strings is a gain for the runs parser, because
 * a search pays for the distance to an earlier one.
 */
static struct findings interpret(const struct census *census, bool far_triples)
{
    struct findings found = {.varied_bytes = census->varied_bytes, .run_count = census->run_count};

    found.copied_bytes = (int32_t)smaller((uint32_t)census->copied_bytes, (uint32_t)census->varied_bytes);
    if (is_patterned(census)) {
        int32_t repeated_bytes = census->varied_bytes - census->new_bytes;
        found.weight = census->edge_count +
                       (repeated_bytes > census->frequent_bytes ? repeated_bytes : census->frequent_bytes);
    } else {
        int32_t far_bytes = far_triples ? census->far_bytes : 0;
        int32_t triples_bytes = census->near_bytes + census->middle_bytes / 2 + far_bytes / 2;

        found.repeated_bytes = census->frequent_bytes + census->longer_bytes + triples_bytes;
        found.runs_loss_bytes = found.repeated_bytes - census->run_count * 3 / 4;
        found.short_repeat_bytes =
            (census->longer_bytes - census->copied_bytes) / 4 + (census->middle_bytes + far_bytes) / 8;

        /* One frequent anchor can make the estimate of repeats pass the bytes that there are. */
        int32_t unmatched_bytes = census->varied_bytes + census->edge_count - census->longer_bytes;
        found.least_out_bytes = unmatched_bytes > 0 ? unmatched_bytes * 7 / 8 : 0;
    }
    return found;
}

SPECIALISED void survey_tiles(bool wide, struct survey *survey, const uint8_t *in, size_t readable_end,
                              struct region *region)
{
    struct findings *tile = region->tiles, total = {0};

    for (size_t begin = region->begin; begin < region->end; begin += TILE_BYTES, tile++) {
        size_t end = smaller(smaller(begin + TILE_BYTES, region->end), larger(begin, readable_end));
        struct census census = take_census(wide, survey, in, begin, end - begin);

        *tile = interpret(&census, survey->far_triples);
        total.varied_bytes += tile->varied_bytes;
        total.run_count += tile->run_count;
        total.runs_loss_bytes += tile->runs_loss_bytes;
        total.short_repeat_bytes += tile->short_repeat_bytes;
        total.least_out_bytes += tile->least_out_bytes;
        total.repeated_bytes += tile->repeated_bytes;
        total.weight += tile->weight;
        total.copied_bytes += tile->copied_bytes;
    }
    region->total = total;
}

#ifdef WITH_AVX2
WITH_AVX2 static void survey_tiles_with_avx2(struct survey *survey, const uint8_t *in, size_t readable_end,
                                             struct region *region)
{
    survey_tiles(true, survey, in, readable_end, region);
}
#endif

static void survey_tiles_quickly(struct survey *survey, const uint8_t *in, size_t readable_end,
                                 struct region *region)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        survey_tiles_with_avx2(survey, in, readable_end, region);
        return;
    }
#endif
    survey_tiles(false, survey, in, readable_end, region);
}

void survey_region(struct survey *survey, const uint8_t *in, size_t in_bytes, size_t begin, size_t end,
                   struct region *region)
{
    region->begin = begin;
    region->end = begin + (end - begin) / divide_up(end - begin, REGION_BYTES);
    region->is_surveyed = region->end - begin >= MIN_REGION_BYTES && in_bytes >= 2 * MIN_REGION_BYTES;
    region->total = (struct findings){0};
    if (region->is_surveyed)
        survey_tiles_quickly(survey, in, in_bytes - smaller(in_bytes, COPY_BYTES + survey->period), region);
}

/* Parsers differ where short strings repeat. A tile in which none was seen to still counts a little. */
static double stake_of(const struct findings *found)
{
    const int32_t repeated_bytes = found->weight + found->repeated_bytes;
    const int32_t short_bytes =
        repeated_bytes - (int32_t)smaller((uint32_t)found->copied_bytes, (uint32_t)repeated_bytes) * 15 / 16;

    return short_bytes + (found->varied_bytes - found->copied_bytes) / 16.0 + 1;
}

static double stake_before(const struct region *region, size_t end)
{
    const struct findings *tile = region->tiles;
    double stake = 0;

    for (size_t at = region->begin; at < smaller(end, region->end); at += TILE_BYTES, tile++)
        stake += stake_of(tile) * (double)smaller(end - at, TILE_BYTES) /
                 (double)smaller(region->end - at, TILE_BYTES);
    return stake;
}

size_t survey_place(const struct region *region, double share)
{
    const struct findings *tile = region->tiles;
    double left = share * stake_before(region, region->end);
    size_t at = region->begin;

    for (; left >= stake_of(tile) && at + TILE_BYTES < region->end; at += TILE_BYTES)
        left -= stake_of(tile++);
    return at + (size_t)(left / stake_of(tile) * (double)smaller(region->end - at, TILE_BYTES));
}

double survey_share(const struct region *region, size_t begin, size_t end)
{
    return (stake_before(region, smaller(end, region->end)) - stake_before(region, begin)) /
           stake_before(region, region->end);
}

/*
 * Two bytes of noise are equal once in 256 times. If that happens less than 9% more often, the entropy
 * is at least 7.88 bits, and as a rule 7.94: about what a Huffman code and its header would reach.
 */
bool survey_is_noise(const struct region *region, const uint8_t *in, size_t begin, size_t end)
{
    enum { STRIDE = 13, MIN_SAMPLES = 256, MIN_BYTES_PER_RUN = 1024 };
    uint32_t counts[256] = {0};
    int32_t varied_bytes = 0, run_count = 0;
    uint64_t samples = 0, equal_pairs = 0;

    for (size_t at = begin; at < end; at += TILE_BYTES) {
        const struct findings *tile = &region->tiles[(at - region->begin) / TILE_BYTES];
        varied_bytes += tile->varied_bytes;
        run_count += tile->run_count;
    }
    if (run_count * MIN_BYTES_PER_RUN > varied_bytes)
        return false;

    for (size_t at = begin; at + 9 <= end; at += STRIDE) {
        if (load_le64(in + at) != load_le64(in + at + 1)) {
            equal_pairs += counts[in[at]]++;
            samples++;
        }
    }
    return samples >= MIN_SAMPLES && 256 * 2 * equal_pairs * 100 < 109 * samples * (samples - 1);
}
