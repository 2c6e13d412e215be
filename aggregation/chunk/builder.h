/*
 * The chunk builder: a base and pieces, in order, become a chunk, raw or stored. It unfilters, copies and
 * filters only what it must, so a piece that is the whole chunk may be used where it lies. Local.
 */
#ifndef AGGREGATION_CHUNK_BUILDER_H
#define AGGREGATION_CHUNK_BUILDER_H

#include "aggregation/filtering/chunk_filter.h"
#include "aggregation/geometry/piece.h"
#include "aggregation/store/schedule.h"

/* What the chunk is so far. */
enum base {
    BASE_NONE,     /* nothing, because the pieces will overwrite every byte */
    BASE_BLANK,    /* what a chunk holds before it is first written */
    BASE_FILL,     /* the fill value, even if that is never to be written */
    BASE_FILE,     /* what the file holds, if anything; this is for the calling thread only */
    BASE_LOCATED,  /* the same, and known to be at `extent` */
    BASE_STORED,   /* the filtered bytes at `bytes`, with the size and mask of `extent` */
    BASE_PIECE,    /* a prefiltered piece, which is yet to be read */
    BASE_BORROWED, /* the raw chunk at `bytes` */
    BASE_BUILT,    /* the raw chunk in `room` */
};

/* The caller sets the first four fields, and what the base needs. */
struct builder {
    struct chunk_filter *filter;
    unsigned worker; /* as in pool.h; 0 outside a pool */
    uint64_t chunk;
    enum base base;
    void *room; /* for a raw chunk; NULL for the worker's own */
    const void *bytes;
    struct extent extent;

    struct piece piece;
    struct source *source;
};

bool builder_add(struct builder *builder, const struct piece *piece, struct source *source,
                 struct failure *failure);

/* The raw chunk, in `room` unless the base is borrowed; or NULL. */
const void *builder_raw(struct builder *builder, struct failure *failure);

/* Puts the stored chunk at `offset` in `out`, which grows if it is too small. Sets the size and mask. */
bool builder_store(struct builder *builder, struct buffer *out, size_t offset, struct extent *stored,
                   struct failure *failure);

/* The `filter` line for a chunk that builder_store() has filtered. */
void builder_log(const struct builder *builder, const struct extent *stored, bool merged);

/* A piece that is the part of a raw chunk within some extent, and its source. It must not move. */
struct chunk_part {
    struct source source;
    const void *raw;
    size_t element_bytes;
    struct strided_layout layout;
    struct piece piece;
};

void builder_take_part(struct chunk_part *part, const struct grid *grid, uint64_t chunk,
                       const uint64_t *extent, const void *raw);

#endif
