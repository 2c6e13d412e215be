#include "filters/deflate/encoder/header.h"

#include "filters/deflate/encoder/huffman.h"

/* The constants of RFC 1951, section 3.2.7. */
enum { REPEAT_PREVIOUS = 16, REPEAT_ZERO = 17, REPEAT_ZERO_LONG = 18, OWN_MAX_BITS = 7 };
enum { MIN_REPEAT = 3, MAX_REPEAT_PREVIOUS = 6, MIN_REPEAT_LONG = 11, MAX_REPEAT_LONG = 138 };
enum { MIN_OWN_LENGTHS = 4 };

static const uint8_t own_order[HEADER_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
static const uint8_t extra_bits[HEADER_SYMBOLS] = {
    [REPEAT_PREVIOUS] = 2, [REPEAT_ZERO] = 3, [REPEAT_ZERO_LONG] = 7};

static struct header_item *put_repeats(struct header_item *item, uint8_t length, size_t count)
{
    if (length) {
        *item++ = (struct header_item){length, 0};
        count--;
    }
    while (count >= MIN_REPEAT) {
        size_t taken = smaller(count, length ? MAX_REPEAT_PREVIOUS : MAX_REPEAT_LONG);
        if (taken >= MIN_REPEAT_LONG)
            *item++ = (struct header_item){REPEAT_ZERO_LONG, (uint8_t)(taken - MIN_REPEAT_LONG)};
        else
            *item++ =
                (struct header_item){length ? REPEAT_PREVIOUS : REPEAT_ZERO, (uint8_t)(taken - MIN_REPEAT)};
        count -= taken;
    }
    for (; count > 0; count--)
        *item++ = (struct header_item){length, 0};
    return item;
}

static void list_items(struct header *header)
{
    uint8_t lengths[TOKEN_SYMBOLS + 1];
    uint16_t ends[TOKEN_SYMBOLS] = {0};
    size_t count = header->literal_count + header->distance_count, end_count = 0, start = 0;
    struct header_item *item = header->items;

    memcpy(lengths, header->lengths, header->literal_count);
    memcpy(lengths + header->literal_count, header->lengths + TOKEN_DISTANCES, header->distance_count);
    lengths[count] = UINT8_MAX;
    for (size_t i = 1; i <= count; i++) {
        ends[end_count] = (uint16_t)i;
        end_count += lengths[i] != lengths[i - 1];
    }
    for (size_t i = 0; i < end_count; start = ends[i++]) {
        size_t repeats = ends[i] - start;
        if (repeats >= MIN_REPEAT) {
            item = put_repeats(item, lengths[start], repeats);
        } else {
            item[0] = item[1] = (struct header_item){lengths[start], 0};
            item += repeats;
        }
    }
    header->item_count = (size_t)(item - header->items);
}

static unsigned without_trailing_zeros(const uint8_t *lengths, unsigned count)
{
    while (!lengths[count - 1])
        count--;
    return count;
}

void header_plan(struct header *header, const struct histogram *histogram)
{
    const unsigned distances = TOKEN_SYMBOLS - TOKEN_DISTANCES;
    uint8_t *distance_lengths = header->lengths + TOKEN_DISTANCES;
    uint32_t own_counts[HEADER_SYMBOLS] = {0};

    histogram_code_lengths(histogram, header->lengths);
    header->literal_count = without_trailing_zeros(header->lengths, TOKEN_DISTANCES);
    header->distance_count = without_trailing_zeros(distance_lengths, distances);

    list_items(header);
    for (size_t i = 0; i < header->item_count; i++)
        own_counts[header->items[i].symbol]++;
    huffman_lengths(own_counts, HEADER_SYMBOLS, OWN_MAX_BITS, header->own_lengths);
    header->own_length_count = HEADER_SYMBOLS;
    while (header->own_length_count > MIN_OWN_LENGTHS &&
           !header->own_lengths[own_order[header->own_length_count - 1]])
        header->own_length_count--;

    header->bit_count = 5 + 5 + 4 + 3 * header->own_length_count;
    for (size_t symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
        header->bit_count += own_counts[symbol] * (size_t)(header->own_lengths[symbol] + extra_bits[symbol]);
}

void header_write(const struct header *header, struct bits *bits)
{
    uint64_t codes[HEADER_SYMBOLS];
    struct bits local = *bits;

    bits_put(&local, bits_code(header->literal_count - TOKEN_LENGTHS, 5));
    bits_put(&local, bits_code(header->distance_count - 1, 5));
    bits_put(&local, bits_code(header->own_length_count - MIN_OWN_LENGTHS, 4));
    for (size_t i = 0; i < header->own_length_count; i++)
        bits_put(&local, bits_code(header->own_lengths[own_order[i]], 3));

    huffman_codes(header->own_lengths, HEADER_SYMBOLS, codes);
    for (size_t i = 0; i < header->item_count; i++) {
        struct header_item item = header->items[i];
        unsigned extra_count = extra_bits[item.symbol];
        uint64_t extra = (uint64_t)item.extra << (-extra_count & 63) | extra_count;

        bits_put_joined(&local, bits_join(codes[item.symbol], extra),
                        header->own_lengths[item.symbol] + extra_count);
    }
    *bits = local;
}
