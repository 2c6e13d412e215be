#include "aggregation/store/quirks/prefill.h"

#include "aggregation/filtering/chunk_filter.h"
#include "aggregation/store/mpio/chunk_index.h"

/* More than any disk holds, and small enough to add to. */
#define MOST_BYTES ((uint64_t)1 << 60)

/* HDF5's filters may shrink a blank chunk less than our codecs do: zlib at level 1 leaves 1/230 of it. */
enum { MARGIN_SHARE = 128, MARGIN_BYTES = 32 };

static uint64_t count_chunks(const struct grid *grid, const uint64_t *extent, bool with_edges)
{
    uint64_t chunks = 1;

    for (unsigned d = 0; d < grid->dimensions; d++)
        chunks *= with_edges ? divide_up(extent[d], grid->chunk[d]) : extent[d] / grid->chunk[d];
    return chunks;
}

/* The first chunk is filtered if any is. */
static uint64_t filtered_blank_bytes(const struct dataset *dataset, struct failure *failure)
{
    struct chunk_filter filter = {.dataset = dataset};
    size_t bytes = 0;
    uint32_t mask;
    struct buffer *raw = &dataset->file->engine->workers[0].raw;

    if (buffer_reserve(raw, dataset->grid.chunk_bytes, 0, failure)) {
        dataset_fill(dataset, dataset->fills_new_chunks, raw->bytes);
        chunk_filter_encode(&filter, 0, 0, raw->bytes, &dataset->file->engine->bases, 0, &bytes, &mask,
                            failure);
    }
    chunk_filter_close(&filter);
    return dataset->needs_hdf5_filters ? bytes
                                       : bytes + dataset->grid.chunk_bytes / MARGIN_SHARE + MARGIN_BYTES;
}

static uint64_t space_for(const struct dataset *dataset, uint64_t chunks, uint64_t chunk_bytes)
{
    const uint64_t padding = mpio_store_padding_bytes(mpio_store_of(dataset->file), chunk_bytes);

    return smaller(MOST_BYTES,
                   saturating_product(chunks, chunk_bytes + padding + chunk_index_entry_bytes(dataset)));
}

static uint64_t space_beyond(const struct dataset *dataset, const uint64_t *kept, struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    const uint64_t all = count_chunks(grid, grid->extent, true);
    const uint64_t added = all - count_chunks(grid, kept, true);
    const uint64_t raw =
        dataset->raw_edges ? smaller(added, all - count_chunks(grid, grid->extent, false)) : 0;

    return space_for(dataset, raw, grid->chunk_bytes) +
           (added > raw ? space_for(dataset, added - raw, filtered_blank_bytes(dataset, failure)) : 0);
}

uint64_t prefill_for_growth(const struct dataset *dataset, const uint64_t *kept, struct failure *failure)
{
    return chunk_index_is_allocated_early(dataset) ? space_beyond(dataset, kept, failure) : 0;
}

/* Late allocation leaves no chunk absent, so the first tells whether it is still to come. */
uint64_t prefill_for_placing(const struct dataset *dataset, struct failure *failure)
{
    static const uint64_t nothing[MAX_DIMENSIONS];
    struct extent first;

    return dataset->allocates_late && chunk_index_locate(dataset, 0, &first, failure) && first.bytes == 0
               ? space_beyond(dataset, nothing, failure)
               : 0;
}
