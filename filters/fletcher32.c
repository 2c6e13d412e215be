#include "filters/fletcher32.h"

#include "filters/bytes.h"
#include "support/numbers.h"

/* A lane's sum of sums fits 32 bits for up to 361 rows. */
enum { LANES = 8, ROW_BYTES = 2 * LANES, MAX_ROWS = 256 };

struct sums {
    uint64_t words, prefixes;
};

/* The remainder by 65535 as HDF5 has it: from 1 to 65535, and 0 only for 0. */
static uint64_t fold(uint64_t sum)
{
    return sum ? (sum - 1) % 0xffff + 1 : 0;
}

/* The lanes are independent, so that the compiler can put them in vectors. */
static void add_rows(struct sums *sums, const uint8_t *data, size_t row_count)
{
    uint32_t words[LANES] = {0}, prefixes[LANES] = {0};

    for (size_t row = 0; row < row_count; row++, data += ROW_BYTES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            words[lane] += load_le16(data + 2 * lane);
            prefixes[lane] += words[lane];
        }
    }
    sums->prefixes += sums->words * row_count * LANES;
    for (size_t lane = 0; lane < LANES; lane++) {
        sums->words += words[lane];
        sums->prefixes += (uint64_t)prefixes[lane] * LANES - words[lane] * lane;
    }
    *sums = (struct sums){fold(sums->words), fold(sums->prefixes)};
}

/* HDF5 sums big-endian words. Modulo 65535 that is the sum of little-endian ones with its bytes swapped. */
static uint32_t little_endian_checksum(const uint8_t *data, size_t bytes)
{
    struct sums sums = {0};
    size_t done = 0;

    while (bytes - done >= ROW_BYTES) {
        size_t row_count = smaller((bytes - done) / ROW_BYTES, MAX_ROWS);
        add_rows(&sums, data + done, row_count);
        done += row_count * ROW_BYTES;
    }
    for (; done < bytes; done += 2) {
        sums.words += done + 1 < bytes ? load_le16(data + done) : data[done];
        sums.prefixes += sums.words;
    }
    return (uint32_t)(fold(sums.prefixes) << 16 | fold(sums.words));
}

static uint32_t swap_within_words(uint32_t value)
{
    return (value & 0x00ff00ffU) << 8 | (value >> 8 & 0x00ff00ffU);
}

void fletcher32_append(uint8_t *data, size_t bytes)
{
    store_le32(data + bytes, swap_within_words(little_endian_checksum(data, bytes)));
}

bool fletcher32_verify(const uint8_t *data, size_t bytes)
{
    if (bytes < FLETCHER32_BYTES)
        return false;
    uint32_t stored = load_le32(data + bytes - FLETCHER32_BYTES);
    uint32_t checksum = little_endian_checksum(data, bytes - FLETCHER32_BYTES);

    /* HDF5 before 1.6.3 did not swap, and later versions still accept its files. */
    return stored == swap_within_words(checksum) || stored == checksum;
}
