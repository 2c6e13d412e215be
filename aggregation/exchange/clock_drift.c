#include "aggregation/exchange/clock_drift.h"

#include "aggregation/geometry/convertor.h"
#include "filters/crc32.h"
#include "support/log.h"
#include "support/text.h"

#include <inttypes.h>

/* How far back it looks, which keeps the cost in proportion to the number of pieces. */
enum { MOST_RIVALS = 64 };

static const struct piece *earliest_rival(const struct piece *first, const struct piece *piece)
{
    return piece - first > MOST_RIVALS ? piece - MOST_RIVALS : first;
}

static bool are_rivals(const struct piece *earlier, const struct piece *later)
{
    return earlier->node != later->node &&
           (later->stamp - earlier->stamp) / 1000 <
               (uint64_t)earlier->doubt_microseconds + later->doubt_microseconds;
}

bool clock_drift_concerns(const struct dataset *dataset, const struct piece *first, const struct piece *piece)
{
    if (piece->stamp == 0 || dataset->file->doubted)
        return false;
    for (const struct piece *other = earliest_rival(first, piece); other < piece; other++)
        if (are_rivals(other, piece))
            return true;
    return false;
}

static uint32_t hash_piece(uint32_t hash, const struct grid *grid, const struct piece *piece, const char *raw)
{
    if (piece_is_prefiltered(piece))
        return crc32_of(hash, raw, grid->chunk_bytes);

    struct convertor place = convertor_make(piece->in_chunk, piece->chunk_origin, grid->element_bytes);
    while (place.position < piece->bytes) {
        const struct span span = convertor_next(&place, piece->bytes - place.position);
        for (uint64_t run = 0; run < span.count; run++)
            hash = crc32_of(hash, raw + span.offset + run * span.stride, span.length);
    }
    return hash;
}

uint64_t clock_drift_hash_rivals(const struct dataset *dataset, const struct piece *first,
                                 const struct piece *piece, const void *raw)
{
    uint32_t hash = 0;

    for (const struct piece *other = earliest_rival(first, piece); other < piece; other++)
        if (are_rivals(other, piece))
            hash = hash_piece(hash, &dataset->grid, other, raw);
    return hash;
}

void clock_drift_warn(const struct dataset *dataset, const struct piece *piece)
{
    dataset->file->doubted = true;
    log_warning(
        "%s: ranks on different hosts wrote different values to the same elements of %s (chunk %" PRIu64
        ") within what their clocks may have drifted, so the earlier write may have won; call H5Fflush "
        "between such writes",
        text_word(dataset->file->name).text, dataset->label, piece->chunk);
}
