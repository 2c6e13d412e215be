/* A piece: the part of one rank's write that falls in one chunk. */
#ifndef AGGREGATION_GEOMETRY_PIECE_H
#define AGGREGATION_GEOMETRY_PIECE_H

#include "aggregation/geometry/layout.h"
#include "support/memory.h"

struct piece {
    uint64_t chunk;
    uint64_t stamp; /* pieces of a chunk apply in order of stamp, then of rank */
    uint64_t bytes;
    const struct layout *in_chunk; /* NULL for a prefiltered piece, which is a whole chunk as it is stored */
    uint64_t chunk_origin;
    const void *in_source; /* this and the next mean what the piece's source wants them to */
    uint64_t source_origin;
    const uint8_t *kept;  /* NULL, or a flag for each byte of an element that the piece leaves as it was */
    uint32_t filter_mask; /* of a prefiltered piece */
    int rank;
    uint32_t node; /* this and the next are those of the stamp; see shared_clock.h */
    uint32_t doubt_microseconds;
};

/* Starts zeroed. */
struct pieces {
    struct piece *items;
    size_t count;
    size_t capacity;
    struct arena arena; /* what the pieces point to */
};

/* Where the bytes of pieces come from, in the file's type. */
struct source {
    bool (*read)(struct source *source, const struct piece *piece, uint64_t position, void *out, size_t bytes,
                 struct failure *failure);
    /* All of the piece's bytes if they lie in memory in order, else NULL. The function may be NULL. */
    const void *(*peek)(const struct source *source, const struct piece *piece);
    bool thread_safe;
};

static inline bool piece_is_prefiltered(const struct piece *piece)
{
    return !piece->in_chunk;
}

static inline const void *piece_peek(const struct piece *piece, const struct source *source)
{
    return source->peek ? source->peek(source, piece) : NULL;
}

/* True if the piece is one stretch of the chunk, from its origin on, and writes every byte of that. */
bool piece_is_solid(const struct piece *piece);

/* For qsort(): by chunk, and within a chunk in the order of application. */
int piece_compare(const void *a, const void *b);

/* Copies `bytes` of the piece's data, from `position` on, to their places in the raw chunk. */
void piece_unpack(const struct piece *piece, size_t element_bytes, uint64_t position, const void *data,
                  size_t bytes, void *raw);

/* Copies all of the piece from its source to the raw chunk. */
bool piece_apply(const struct piece *piece, size_t element_bytes, struct source *source, void *raw,
                 struct failure *failure);

/* A descriptor is a piece as plain bytes, without its data, chunk, source and rank. Its size is a multiple
 * of 8. */
size_t piece_descriptor_bytes(const struct piece *piece, size_t element_bytes);
void piece_to_descriptor(const struct piece *piece, size_t element_bytes, void *descriptor);

/* The piece points into the descriptor. */
struct piece piece_from_descriptor(const void *descriptor);

/* For `bytes` that nothing vouches for. True if they are a descriptor, of a piece that lies within a chunk.
 */
bool piece_descriptor_is_sound(const void *descriptor, uint64_t bytes, size_t element_bytes,
                               uint64_t chunk_elements);

bool pieces_add(struct pieces *pieces, const struct piece *piece, struct failure *failure);
void pieces_free(struct pieces *pieces);

#endif
