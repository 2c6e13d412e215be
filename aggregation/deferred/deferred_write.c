/* A deferred write, from the program's arguments to the journal. */
#include "aggregation/deferred/deferred.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/deferred/appending.h"
#include "aggregation/deferred/background/background_write.h"
#include "aggregation/store/store.h"
#include "support/clock.h"

bool deferred_write_request(struct dataset *dataset, const char *path, struct request *request,
                            struct failure *failure)
{
    struct journal_append append;
    uint64_t mark = clock_nanoseconds();

    if (!journal_is_intact(dataset->file->journal, failure) || request->pieces.count == 0 ||
        background_write_alone(dataset, path, request) ||
        !journal_append_begin(&append, dataset, path, failure))
        return !failure->failed;
    appending_add(&append, &request->pieces, &request->source, &mark, failure);
    if (journal_append_finish(&append, failure))
        dataset->tally->bytes_in += request->bytes;
    dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
    return !failure->failed;
}

bool deferred_write(struct dataset *dataset, const char *path, const struct arguments *arguments,
                    struct failure *failure)
{
    struct request request;
    uint64_t mark = clock_nanoseconds();
    const bool opened = request_open(&request, dataset, arguments, TO_FILE, failure);

    dataset->tally->seconds[STEP_MAP] += clock_lap(&mark);
    if (opened)
        deferred_write_request(dataset, path, &request, failure);
    request_close(&request);
    return !failure->failed;
}

/* An edge chunk that is raw now will be filtered if the extent grows, so it cannot wait as it is stored. */
static bool add_raw_chunk(struct journal_append *append, uint64_t chunk, const void *raw, size_t bytes,
                          struct failure *failure)
{
    const struct grid *grid = &append->dataset->grid;
    struct chunk_part part;

    if (bytes != grid->chunk_bytes)
        return FAILURE(failure, "this edge chunk is stored unfiltered, so it has %zu bytes and not %zu",
                       grid->chunk_bytes, bytes);
    builder_take_part(&part, grid, chunk, grid->extent, raw);
    return journal_append_piece(append, &part.piece, &part.source, failure);
}

bool deferred_write_chunk(struct dataset *dataset, const char *path, const uint64_t *corner, uint32_t mask,
                          const void *stored, size_t bytes, bool raw, struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    struct journal_append append;
    uint64_t mark = clock_nanoseconds();

    if (!corner || !stored || bytes == 0)
        return FAILURE(failure, "a chunk needs an offset, a buffer and a size above 0");
    if (!dataset_refresh(dataset, failure) || !grid_check_corner(grid, corner, failure) ||
        !store_of(dataset)->check_size(dataset, bytes, failure) ||
        !journal_append_begin(&append, dataset, path, failure))
        return false;

    const uint64_t chunk = grid_index(grid, corner);
    if (raw || dataset_chunk_is_raw(dataset, chunk))
        add_raw_chunk(&append, chunk, stored, bytes, failure);
    else
        journal_append_stored(&append, chunk, mask, stored, bytes, failure);
    if (journal_append_finish(&append, failure))
        dataset->tally->bytes_in += grid_elements_inside(grid, chunk, grid->extent) * grid->element_bytes;
    dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
    return !failure->failed;
}
