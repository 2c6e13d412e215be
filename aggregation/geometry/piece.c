#include "aggregation/geometry/piece.h"

#include "aggregation/geometry/convertor.h"
#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Data on its way from a source to a chunk passes through this much stack, and stays in the L1 cache. */
#define BOUNCE_BYTES (16 * KIB)

/* Followed by the layout, then by the flags of kept bytes. */
struct descriptor {
    uint64_t stamp;
    uint64_t bytes;
    uint64_t chunk_origin;
    uint32_t filter_mask;
    uint16_t has_layout;
    uint16_t has_kept;
    uint32_t node;
    uint32_t doubt_microseconds;
};

bool piece_is_solid(const struct piece *piece)
{
    return !piece_is_prefiltered(piece) && !piece->kept && layout_is_contiguous(piece->in_chunk);
}

int piece_compare(const void *a, const void *b)
{
    const struct piece *x = a;
    const struct piece *y = b;
    if (x->chunk != y->chunk)
        return compare(x->chunk, y->chunk);
    return x->stamp != y->stamp ? compare(x->stamp, y->stamp) : x->rank - y->rank;
}

void piece_unpack(const struct piece *piece, size_t element_bytes, uint64_t position, const void *data,
                  size_t bytes, void *raw)
{
    struct convertor convertor = convertor_make(piece->in_chunk, piece->chunk_origin, element_bytes);

    TRACE(LOG_UNPACK, "chunk=%" PRIu64 " from=%d position=%" PRIu64 " bytes=%zu", piece->chunk, piece->rank,
          position, bytes);
    convertor_seek(&convertor, position);
    convertor_unpack(&convertor, raw, data, bytes, piece->kept);
}

bool piece_apply(const struct piece *piece, size_t element_bytes, struct source *source, void *raw,
                 struct failure *failure)
{
    const void *data = piece_peek(piece, source);
    if (data) {
        piece_unpack(piece, element_bytes, 0, data, piece->bytes, raw);
        return true;
    }
    if (piece_is_solid(piece))
        return source->read(source, piece, 0, (char *)raw + piece->chunk_origin * element_bytes, piece->bytes,
                            failure);

    unsigned char bounce[BOUNCE_BYTES];
    for (uint64_t done = 0; done < piece->bytes; done += sizeof bounce) {
        size_t bytes = smaller(sizeof bounce, piece->bytes - done);
        if (!source->read(source, piece, done, bounce, bytes, failure))
            return false;
        piece_unpack(piece, element_bytes, done, bounce, bytes, raw);
    }
    return true;
}

size_t piece_descriptor_bytes(const struct piece *piece, size_t element_bytes)
{
    return sizeof(struct descriptor) + (piece->in_chunk ? layout_bytes(piece->in_chunk) : 0) +
           (piece->kept ? round_up(element_bytes, sizeof(uint64_t)) : 0);
}

void piece_to_descriptor(const struct piece *piece, size_t element_bytes, void *descriptor)
{
    struct descriptor head = {piece->stamp,
                              piece->bytes,
                              piece->chunk_origin,
                              piece->filter_mask,
                              piece->in_chunk != NULL,
                              piece->kept != NULL,
                              piece->node,
                              piece->doubt_microseconds};
    char *out = mempcpy(descriptor, &head, sizeof head);

    if (piece->in_chunk)
        out = mempcpy(out, piece->in_chunk, layout_bytes(piece->in_chunk));
    if (piece->kept)
        memset(mempcpy(out, piece->kept, element_bytes), 0, -element_bytes % sizeof(uint64_t));
}

struct piece piece_from_descriptor(const void *descriptor)
{
    const struct descriptor *head = descriptor;
    const struct layout *layout = (const struct layout *)(head + 1);

    return (struct piece){
        .stamp = head->stamp,
        .bytes = head->bytes,
        .in_chunk = head->has_layout ? layout : NULL,
        .chunk_origin = head->chunk_origin,
        .kept = head->has_kept ? (const uint8_t *)layout + layout_bytes(layout) : NULL,
        .filter_mask = head->filter_mask,
        .node = head->node,
        .doubt_microseconds = head->doubt_microseconds,
    };
}

bool piece_descriptor_is_sound(const void *descriptor, uint64_t bytes, size_t element_bytes,
                               uint64_t chunk_elements)
{
    const struct descriptor *head = descriptor;
    const struct layout *layout = (const struct layout *)(head + 1);

    if (bytes < sizeof *head || head->bytes == 0)
        return false;
    if (!head->has_layout)
        return bytes == sizeof *head && !head->has_kept && head->bytes <= UINT32_MAX;
    const uint64_t other_bytes =
        sizeof *head + (head->has_kept ? round_up(element_bytes, sizeof(uint64_t)) : 0);
    return bytes >= other_bytes && head->chunk_origin < chunk_elements &&
           layout_is_sound(layout, bytes - other_bytes, chunk_elements - head->chunk_origin) &&
           head->bytes == saturating_product(layout->elements, element_bytes) && head->bytes < UINT64_MAX;
}

bool pieces_add(struct pieces *pieces, const struct piece *piece, struct failure *failure)
{
    if (!MEMORY_GROW(&pieces->items, &pieces->capacity, pieces->count + 1, failure))
        return false;
    pieces->items[pieces->count++] = *piece;
    return true;
}

void pieces_free(struct pieces *pieces)
{
    free(pieces->items);
    arena_free(&pieces->arena);
    *pieces = (struct pieces){0};
}
