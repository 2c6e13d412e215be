#include "aggregation/chunk/builder.h"

#include "aggregation/geometry/convertor.h"
#include "aggregation/geometry/coverage.h"
#include "aggregation/store/store.h"
#include "support/log.h"

#include <inttypes.h>
#include <string.h>

static bool read_piece(struct builder *builder, struct buffer *out, size_t offset, struct failure *failure)
{
    const struct piece *piece = &builder->piece;

    return buffer_reserve(out, offset + piece->bytes, offset, failure) &&
           builder->source->read(builder->source, piece, 0, out->bytes + offset, piece->bytes, failure);
}

/* Turns a base that is in the file or in a source into one that is blank, or stored in memory. */
static bool fetch(struct builder *builder, struct failure *failure)
{
    const struct dataset *dataset = builder->filter->dataset;
    struct buffer *fetched = &dataset->file->engine->bases;
    const enum base base = builder->base;

    if (base != BASE_FILE && base != BASE_LOCATED && base != BASE_PIECE)
        return true;
    if (base == BASE_FILE && !store_of(dataset)->locate(dataset, builder->chunk, &builder->extent, failure))
        return false;
    builder->base = builder->extent.bytes > 0 ? BASE_STORED : BASE_BLANK;
    if (base == BASE_PIECE ? !read_piece(builder, fetched, 0, failure)
                           : builder->base == BASE_STORED &&
                                 !(buffer_reserve(fetched, builder->extent.bytes, 0, failure) &&
                                   store_of(dataset)->read(dataset, builder->chunk, &builder->extent,
                                                           fetched->bytes, failure)))
        return false;
    builder->bytes = fetched->bytes;
    return true;
}

static bool build_in_room(struct builder *builder, struct failure *failure)
{
    const struct dataset *dataset = builder->filter->dataset;
    struct buffer *own = &dataset->file->engine->workers[builder->worker].raw;

    if (!builder->room && buffer_reserve(own, dataset->grid.chunk_bytes, 0, failure))
        builder->room = own->bytes;
    if (!builder->room || !fetch(builder, failure))
        return false;

    const enum base base = builder->base;
    builder->base = BASE_BUILT;
    if (base == BASE_BLANK || base == BASE_FILL)
        dataset_fill(dataset, base == BASE_FILL || dataset->fills_new_chunks, builder->room);
    if (base == BASE_BORROWED)
        memcpy(builder->room, builder->bytes, dataset->grid.chunk_bytes);
    return base != BASE_STORED ||
           chunk_filter_decode(builder->filter, builder->worker, builder->chunk, builder->bytes,
                               builder->extent.bytes, builder->extent.mask, builder->room, failure);
}

bool builder_add(struct builder *builder, const struct piece *piece, struct source *source,
                 struct failure *failure)
{
    const struct grid *grid = &builder->filter->dataset->grid;

    if (piece_is_prefiltered(piece)) {
        builder->base = BASE_PIECE;
        builder->piece = *piece;
        builder->source = source;
        builder->extent = (struct extent){0, (uint32_t)piece->bytes, piece->filter_mask};
        return true;
    }
    if (coverage_is_total(piece, grid->chunk_elements)) {
        builder->bytes = piece_is_solid(piece) && !builder->room ? piece_peek(piece, source) : NULL;
        builder->base = builder->bytes ? BASE_BORROWED : BASE_NONE;
        if (builder->bytes)
            return true;
    } else if (builder->base == BASE_FILE || builder->base == BASE_PIECE) {
        if (coverage_is_total(piece, grid_elements_inside(grid, builder->chunk, grid->extent)))
            builder->base = BASE_BLANK;
    }
    return build_in_room(builder, failure) &&
           piece_apply(piece, grid->element_bytes, source, builder->room, failure);
}

const void *builder_raw(struct builder *builder, struct failure *failure)
{
    if (builder->base == BASE_BORROWED)
        return builder->bytes;
    return build_in_room(builder, failure) ? builder->room : NULL;
}

bool builder_store(struct builder *builder, struct buffer *out, size_t offset, struct extent *stored,
                   struct failure *failure)
{
    const struct dataset *dataset = builder->filter->dataset;
    size_t bytes = builder->piece.bytes;
    uint32_t mask = builder->extent.mask;
    const void *raw;

    if (builder->base == BASE_PIECE ? !read_piece(builder, out, offset, failure)
                                    : !((raw = builder_raw(builder, failure)) &&
                                        chunk_filter_encode(builder->filter, builder->worker, builder->chunk,
                                                            raw, out, offset, &bytes, &mask, failure)))
        return false;
    *stored = (struct extent){0, (uint32_t)bytes, mask};
    return store_of(dataset)->check_size(dataset, bytes, failure);
}

void builder_log(const struct builder *builder, const struct extent *stored, bool merged)
{
    const struct dataset *dataset = builder->filter->dataset;

    LOG(LOG_FILTER,
        "dataset=%s chunk=%" PRIu64 " old=%s raw_bytes=%zu stored_bytes=%" PRIu32 " mask=%" PRIu32
        " codecs=%s thread=%u",
        dataset->label, builder->chunk, merged ? "merged" : "none", dataset->grid.chunk_bytes, stored->bytes,
        stored->mask, dataset->needs_hdf5_filters ? "hdf5" : "own", builder->worker);
}

static bool read_part(struct source *source, const struct piece *piece, uint64_t position, void *out,
                      size_t bytes, struct failure *failure)
{
    const struct chunk_part *part = (const struct chunk_part *)source;
    struct convertor convertor = convertor_make(piece->in_chunk, 0, part->element_bytes);

    (void)failure;
    convertor_seek(&convertor, position);
    convertor_pack(&convertor, part->raw, out, bytes);
    return true;
}

void builder_take_part(struct chunk_part *part, const struct grid *grid, uint64_t chunk,
                       const uint64_t *extent, const void *raw)
{
    *part = (struct chunk_part){.source.read = read_part, .raw = raw, .element_bytes = grid->element_bytes};
    grid_layout_inside(grid, chunk, extent, &part->layout);
    part->piece = (struct piece){.chunk = chunk,
                                 .bytes = part->layout.layout.elements * grid->element_bytes,
                                 .in_chunk = &part->layout.layout};
}
