#include "interpose/policy/raw_chunks.h"

#include "interpose/policy/chunk_shape.h"
#include "support/log.h"
#include "support/text.h"

#include <string.h>

/* No file reaches this far, so a program that goes there gets an error, and never bytes that it mistakes. */
#define BEYOND_ANY_FILE ((uint64_t)1 << 62)

enum origin {
    PROGRAMS_OWN,
    FILTERS_ADDED,    /* it asked for none */
    FILTERS_REPLACED, /* by a rule */
    CHUNKS_REPLACED,  /* likewise */
};

/* Of a dataset from an earlier opening, only its likeness to what the rule gives can tell. */
static bool may_have_ruled_chunks(struct dataset *dataset)
{
    const struct grid *grid = &dataset->grid;
    struct chunking chunking = chunk_shape_of(grid);

    return dataset->ruling->settings.is_ruled[RULE_CHUNK] &&
           chunk_shape_obey(&chunking, &dataset->ruling->settings.chunk, grid->extent) &&
           memcmp(chunking.chunk, grid->chunk, grid->dimensions * sizeof *grid->chunk) == 0;
}

static enum origin find_origin(struct dataset *dataset)
{
    const struct ruling *ruling = dataset->ruling;

    if (dataset->grid.chunk_bytes == 0)
        return PROGRAMS_OWN;
    if (ruling && (ruling->is_new ? ruling->has_other_chunks : may_have_ruled_chunks(dataset)))
        return CHUNKS_REPLACED;
    if (ruling && ruling->is_new && ruling->has_other_filters)
        return FILTERS_REPLACED;
    if (dataset->has_added_pipeline)
        return FILTERS_ADDED;
    if (!ruling || ruling->is_new || !ruling->settings.is_ruled[RULE_COMPRESS])
        return PROGRAMS_OWN;
    return dataset->has_compress_pipeline ? FILTERS_REPLACED : PROGRAMS_OWN;
}

static bool refuse(const char *what, struct failure *failure)
{
    return FAILURE(failure,
                   "a rule has replaced this dataset's %s, so the program's own chunks do not fit it; add a "
                   "rule with disable=yes for it",
                   what);
}

static bool decode(const struct dataset *dataset, const struct pipeline *pipeline,
                   const struct chunk_write *chunk, struct buffer *room, struct failure *failure)
{
    struct pipeline_state *state = engine_codecs(dataset->file->engine, 0, failure);

    return state && buffer_reserve(room, dataset->grid.chunk_bytes, 0, failure) &&
           pipeline_decode(pipeline, state, chunk->mask, chunk->data, chunk->bytes, room->bytes,
                           dataset->grid.chunk_bytes, failure);
}

static bool take_as_raw(struct chunk_write *chunk, const void *raw, size_t bytes)
{
    *chunk = (struct chunk_write){chunk->transfer_list, 0, chunk->corner, bytes, raw, true};
    return true;
}

/*
 * Without filters HDF5 ignores the mask, and takes a short chunk. But a program may also have asked for the
 * pipeline and followed it, and a filtered chunk can have just the size of a raw one.
 */
static bool recognise_unfiltered(const struct dataset *dataset, struct chunk_write *chunk,
                                 struct buffer *room, struct failure *failure)
{
    const size_t raw_bytes = dataset->grid.chunk_bytes;
    struct failure misfit = {0};

    if (chunk->bytes == raw_bytes && (chunk->mask != 0 || dataset->needs_hdf5_filters))
        return take_as_raw(chunk, chunk->data, raw_bytes);
    if (dataset->needs_hdf5_filters || decode(dataset, &dataset->pipeline, chunk, room, &misfit))
        return true;
    if (failure_is(&misfit, FAILURE_NO_MEMORY))
        return failure_pass_on(failure, &misfit);
    if (chunk->bytes > raw_bytes)
        return FAILURE(failure, "a chunk has %zu bytes, and not %zu", raw_bytes, chunk->bytes);
    dataset_fill(dataset, true, room->bytes);
    return take_as_raw(chunk, memcpy(room->bytes, chunk->data, chunk->bytes), raw_bytes);
}

bool raw_chunks_recognise(struct call *call, struct chunk_write *chunk, struct buffer *room,
                          struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;
    const size_t raw_bytes = dataset->grid.chunk_bytes;
    const uint32_t all = raw_chunks_mask(call->dataset);

    switch (find_origin(dataset)) {
    case CHUNKS_REPLACED:
        return refuse("chunk shape", failure);
    case FILTERS_REPLACED:
        if (dataset->ruling->knows_own_pipeline)
            return decode(dataset, &dataset->ruling->own_pipeline, chunk, room, failure) &&
                   take_as_raw(chunk, room->bytes, raw_bytes);
        return chunk->bytes == raw_bytes && (chunk->mask & all) == all
                   ? take_as_raw(chunk, chunk->data, raw_bytes)
                   : refuse("filters", failure);
    case FILTERS_ADDED:
        return recognise_unfiltered(dataset, chunk, room, failure);
    default:
        /* The pipelines that we added before they were marked look like the program's own. */
        return !dataset->has_compress_pipeline || dataset->refusal || chunk->mask != 0 ||
               chunk->bytes != raw_bytes || recognise_unfiltered(dataset, chunk, room, failure);
    }
}

bool raw_chunks_are_shown(struct call *call, struct failure *failure)
{
    const enum origin origin = find_origin(&call->dataset->dataset);

    return origin == CHUNKS_REPLACED ? refuse("chunk shape", failure) : origin != PROGRAMS_OWN;
}

/* Parallel HDF5 allocates all the chunks of an unfiltered dataset at once. */
bool raw_chunks_exist_at(struct call *call, const uint64_t *corner)
{
    struct dataset *dataset = &call->dataset->dataset;
    uint64_t address = HADDR_UNDEF, bytes = 0;

    call_work(call);
    if (!dataset_refresh(dataset, NULL) || !grid_check_corner(&dataset->grid, corner, NULL))
        return false;
    if (!call->file->is_serial)
        return true;
    if (h5.Dget_chunk_storage_size(dataset->id, corner, &bytes) >= 0 && bytes == 0)
        h5.Dget_chunk_info_by_coord(dataset->id, corner, &(unsigned){0}, &address, &bytes);
    return bytes > 0;
}

uint32_t raw_chunks_mask(const struct open_dataset *open)
{
    const struct ruling *ruling = open->dataset.ruling;
    const size_t filters = larger(open->dataset.filter_count, ruling ? ruling->own_filter_count : 0);

    return (uint32_t)(((uint64_t)1 << filters) - 1);
}

void raw_chunks_describe(const struct open_dataset *open, unsigned *mask, uint64_t *address, uint64_t *bytes)
{
    if (mask)
        *mask = raw_chunks_mask(open);
    if (bytes)
        *bytes = open->dataset.grid.chunk_bytes;
    if (address && open->dataset.filter_count > 0) {
        *address += BEYOND_ANY_FILE;
        raw_chunks_warn_of_address(open);
    }
}

void raw_chunks_warn_of_address(const struct open_dataset *open)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    if (open->file->file.team.rank == 0 && !atomic_flag_test_and_set(&warned))
        log_warning("the program asks where %s lies in %s, but h5sluice has compressed it, so it has no "
                    "address to read "
                    "or write; if the program needs one, add a rule with disable=yes for it",
                    open->dataset.label, text_word(open->file->file.name).text);
}
