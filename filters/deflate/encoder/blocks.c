#include "filters/deflate/encoder/blocks.h"

#include "filters/deflate/encoder/header.h"
#include "filters/deflate/encoder/huffman.h"

enum block_form { FORM_STORED, FORM_FIXED, FORM_DYNAMIC };
enum { FORM_BITS = 3, MAX_STORED_BYTES = 65535, STORED_HEADER_BYTES = 5 };

/* A dynamic header's size, fitted to real ones. */
enum { HEADER_BASE_BITS = 90, HEADER_BITS_PER_SYMBOL = 3, LONG_HEADER_BITS = 640 };

/*
 * What a new block must save. The estimate of a short one is rough, and between short coded blocks it must
 * save more: zlib takes as long to set up a code as to read 600 literals.
 */
enum { MIN_SHORT_GAIN_BITS = 160, MIN_SHORT_CODED_GAIN_BITS = 800, SHORT_TOKENS = 6000 };

/* A block whose entropy is this close to its size is stored, without building a code to compare. */
enum { HOPELESS_GAIN_BITS = 256 };

static void assign_codes(const uint8_t *lengths, uint64_t *codes)
{
    huffman_codes(lengths, TOKEN_DISTANCES, codes);
    huffman_codes(lengths + TOKEN_DISTANCES, TOKEN_SYMBOLS - TOKEN_DISTANCES, codes + TOKEN_DISTANCES);
}

void blocks_init(struct blocks *blocks)
{
    /* RFC 1951, section 3.2.6. */
    memset(blocks->fixed_lengths, 8, TOKEN_DISTANCES);
    memset(blocks->fixed_lengths + 144, 9, 256 - 144);
    memset(blocks->fixed_lengths + 256, 7, 280 - 256);
    memset(blocks->fixed_lengths + TOKEN_DISTANCES, 5, TOKEN_SYMBOLS - TOKEN_DISTANCES);
    assign_codes(blocks->fixed_lengths, blocks->fixed_codes);

    for (unsigned raw = 2; raw < TOKEN_KINDS - TOKEN_SYMBOLS; raw++) {
        uint64_t code = bits_code(raw, floor_log2(raw));
        blocks->fixed_codes[TOKEN_SYMBOLS + raw] = blocks->dynamic_codes[TOKEN_SYMBOLS + raw] = code;
    }
}

void blocks_start(struct blocks *blocks, const uint8_t *in, size_t in_bytes, uint8_t *out, size_t room_bytes)
{
    blocks->in = in;
    blocks->in_bytes = in_bytes;
    blocks->bits = (struct bits){.next = out};
    blocks->out = out;
    blocks->out_end = out + room_bytes;
    blocks->ends_stream = true;
    blocks->overflowed = false;
    blocks->begin = blocks->end = blocks->token_count = blocks->estimated_bits = 0;
}

void blocks_skip_to(struct blocks *blocks, size_t begin, bool ends_stream)
{
    blocks->begin = blocks->end = begin;
    blocks->ends_stream = ends_stream;
}

size_t blocks_stored_bytes(size_t bytes)
{
    return bytes + STORED_HEADER_BYTES * larger(divide_up(bytes, MAX_STORED_BYTES), 1);
}

static bool has_room(struct blocks *blocks, size_t bit_count)
{
    size_t bytes = divide_up(blocks->bits.waiting_count + bit_count, 8) + BITS_OVERRUN_BYTES;

    blocks->overflowed |= bytes > (size_t)(blocks->out_end - blocks->bits.next);
    return !blocks->overflowed;
}

static void start_block(struct blocks *blocks, enum block_form form, size_t end)
{
    const bool is_last = blocks->ends_stream && end == blocks->in_bytes;

    bits_put(&blocks->bits, bits_code((unsigned)form << 1 | is_last, FORM_BITS));
}

static void write_stored(struct blocks *blocks)
{
    size_t position = blocks->begin;

    if (!has_room(blocks, 8 * blocks_stored_bytes(blocks->end - position)))
        return;
    do {
        uint32_t bytes = (uint32_t)smaller(blocks->end - position, MAX_STORED_BYTES);

        start_block(blocks, FORM_STORED, position + bytes);
        bits_align(&blocks->bits);
        store_le32(blocks->bits.next, ~bytes << 16 | bytes);
        memcpy(blocks->bits.next + 4, blocks->in + position, bytes);
        blocks->bits.next += 4 + bytes;
        position += bytes;
    } while (position < blocks->end);
}

/* Joins five codes before each store, in a chain that does not wait for the one before. */
SPECIALISED void put_tokens(struct bits *bits, const uint64_t *codes, const uint16_t *token, size_t count)
{
    enum { GROUP = 5 };
    const uint16_t *end = token + count, *groups_end = end - count % GROUP;
    struct bits local = *bits;

    for (; token < groups_end; token += GROUP) {
        uint64_t joined = codes[token[0]], sum = joined;
#pragma GCC unroll 4
        for (size_t i = 1; i < GROUP; i++) {
            joined = bits_join(joined, codes[token[i]]);
            sum += codes[token[i]];
        }
        if (__builtin_expect((uint8_t)sum <= BITS_MAX_PUT, 1))
            bits_put_joined(&local, joined, (uint8_t)sum);
        else
            for (size_t i = 0; i < GROUP; i++)
                bits_put(&local, codes[token[i]]);
    }
    for (; token < end; token++)
        bits_put(&local, codes[*token]);
    bits_put(&local, codes[TOKEN_END_OF_BLOCK]);
    *bits = local;
}

#ifdef WITH_AVX2
WITH_AVX2 static void write_tokens_with_avx2(struct blocks *blocks, const uint64_t *codes)
{
    put_tokens(&blocks->bits, codes, blocks->tokens, blocks->token_count);
}
#endif

static void write_tokens(struct blocks *blocks, const uint64_t *codes)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        write_tokens_with_avx2(blocks, codes);
        return;
    }
#endif
    put_tokens(&blocks->bits, codes, blocks->tokens, blocks->token_count);
}

static void write_smallest_form(struct blocks *blocks)
{
    struct histogram *histogram = &blocks->histogram;
    struct header header;

    histogram->counts[TOKEN_END_OF_BLOCK] = 1;
    header_plan(&header, histogram);

    size_t shared_bits = FORM_BITS + histogram_extra_bits(histogram);
    size_t fixed_bits = shared_bits + histogram_coded_bits(histogram, blocks->fixed_lengths);
    size_t dynamic_bits = shared_bits + header.bit_count + histogram_coded_bits(histogram, header.lengths);
    size_t coded_bits = smaller(fixed_bits, dynamic_bits);

    if (8 * blocks_stored_bytes(blocks->end - blocks->begin) < coded_bits + 8) {
        write_stored(blocks);
    } else if (!has_room(blocks, coded_bits)) {
        return;
    } else if (fixed_bits <= dynamic_bits) {
        start_block(blocks, FORM_FIXED, blocks->end);
        write_tokens(blocks, blocks->fixed_codes);
    } else {
        start_block(blocks, FORM_DYNAMIC, blocks->end);
        header_write(&header, &blocks->bits);
        assign_codes(header.lengths, blocks->dynamic_codes);
        write_tokens(blocks, blocks->dynamic_codes);
    }
}

static void forget_block(struct blocks *blocks)
{
    blocks->begin = blocks->end;
    blocks->token_count = blocks->estimated_bits = 0;
}

static void close_block(struct blocks *blocks)
{
    size_t bytes = blocks->end - blocks->begin;

    if (bytes >= KIB && blocks->token_count > bytes - bytes / 32 &&
        histogram_estimate_bits(&blocks->histogram) + HOPELESS_GAIN_BITS >= 8 * bytes)
        write_stored(blocks);
    else if (bytes)
        write_smallest_form(blocks);
    forget_block(blocks);
}

struct parse blocks_next_batch(struct blocks *blocks, size_t end)
{
    uint16_t *next_token = blocks->tokens + blocks->token_count;
    return (struct parse){.in = blocks->in,
                          .in_bytes = blocks->in_bytes,
                          .position = blocks->end,
                          .end = end,
                          .next_token = next_token,
                          .token_limit = next_token + BATCH_TOKENS,
                          .plane_bytes = blocks->plane_bytes,
                          .period = blocks->period,
                          .deep_distance = blocks->deep_distance};
}

static size_t estimate_bits(const struct histogram *histogram, size_t bytes)
{
    size_t header_bits = HEADER_BASE_BITS + HEADER_BITS_PER_SYMBOL * histogram_used_symbols(histogram);

    /* With enough tokens, neighbouring symbols get equal lengths, which the header packs well. */
    if (bytes > SHORT_TOKENS)
        header_bits = smaller(header_bits, LONG_HEADER_BITS);
    return smaller(header_bits + histogram_estimate_bits(histogram), 8 * blocks_stored_bytes(bytes));
}

static size_t open_block_bits(struct blocks *blocks)
{
    if (blocks->token_count && !blocks->estimated_bits)
        blocks->estimated_bits = estimate_bits(&blocks->histogram, blocks->end - blocks->begin);
    return blocks->estimated_bits;
}

void blocks_add(struct blocks *blocks, const struct parse *batch)
{
    const uint16_t *tokens = blocks->tokens + blocks->token_count;
    size_t token_count = (size_t)(batch->next_token - tokens);

    if (blocks->token_count == 0) {
        histogram_count(&blocks->histogram, tokens, token_count);
    } else {
        struct histogram alone, joined;

        histogram_count(&alone, tokens, token_count);
        histogram_add(&joined, &blocks->histogram, &alone);

        size_t alone_bits = estimate_bits(&alone, batch->position - blocks->end);
        size_t joined_bits = estimate_bits(&joined, batch->position - blocks->begin);
        size_t open_bits = open_block_bits(blocks);
        bool both_coded =
            open_bits < 8 * (blocks->end - blocks->begin) && alone_bits < 8 * (batch->position - blocks->end);
        bool both_short = blocks->token_count + token_count < SHORT_TOKENS;
        size_t min_gain_bits = !both_short ? 0 : both_coded ? MIN_SHORT_CODED_GAIN_BITS : MIN_SHORT_GAIN_BITS;
        bool split = open_bits + alone_bits + min_gain_bits < joined_bits;

        if (split) {
            close_block(blocks);
            memmove(blocks->tokens, tokens, token_count * sizeof *tokens);
        }
        blocks->histogram = split ? alone : joined;
        blocks->estimated_bits = split ? alone_bits : joined_bits;
    }
    blocks->token_count += token_count;
    blocks->end = batch->position;
    if (blocks->token_count >= BLOCK_TOKENS)
        close_block(blocks);
}

void blocks_add_stored(struct blocks *blocks, size_t end)
{
    close_block(blocks);
    blocks->end = end;
    write_stored(blocks);
    forget_block(blocks);
}

void blocks_add_fixed(struct blocks *blocks, const struct parse *batch)
{
    enum { MAX_FIXED_BITS = 9 };

    blocks->token_count = (size_t)(batch->next_token - blocks->tokens);
    blocks->end = batch->position;
    if (has_room(blocks, FORM_BITS + MAX_FIXED_BITS * (blocks->token_count + 1))) {
        start_block(blocks, FORM_FIXED, blocks->end);
        write_tokens(blocks, blocks->fixed_codes);
    }
    forget_block(blocks);
}

size_t blocks_estimated_bytes(struct blocks *blocks)
{
    return (size_t)(blocks->bits.next - blocks->out) + open_block_bits(blocks) / 8;
}

uint8_t *blocks_finish(struct blocks *blocks)
{
    close_block(blocks);
    if (!blocks->ends_stream && blocks->bits.waiting_count > 0)
        write_stored(blocks); /* an empty one, which ends on a byte */
    if (blocks->overflowed)
        return NULL;
    bits_align(&blocks->bits);
    return blocks->bits.next;
}
