#include "aggregation/deferred/background/background_write.h"

#include "aggregation/deferred/appending.h"
#include "aggregation/deferred/background/background_queue.h"
#include "aggregation/exchange/exchange.h"
#include "aggregation/write/write.h"
#include "support/clock.h"

#include <string.h>

/* A piece that is all of a raw chunk. It must not move. */
struct whole_chunk {
    struct strided_layout layout;
    struct piece piece;
};

static void describe_whole(struct whole_chunk *whole, const struct grid *grid)
{
    const struct axis all = layout_plain_axis(grid->chunk_elements, 1);

    layout_from_axes(&whole->layout, &all, 1);
    whole->piece = (struct piece){.bytes = grid->chunk_bytes, .in_chunk = &whole->layout.layout};
}

bool background_write_suits(const struct dataset *dataset)
{
    struct whole_chunk whole;

    if (!dataset->file->journal->background || dataset->file->economising || dataset->needs_hdf5_filters ||
        dataset->raw_edges)
        return false;
    describe_whole(&whole, &dataset->grid);
    return background_queue_cost(dataset, &whole.piece) <= background_queue_most_cost(dataset);
}

static bool has_enough_to_filter(const struct dataset *dataset, const struct pieces *pieces)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < pieces->count; i++)
        bytes += appending_is_whole(&dataset->grid, &pieces->items[i]) ? pieces->items[i].bytes : 0;
    return bytes >= background_write_least_bytes(dataset->file);
}

/* Submits as many pieces from `*next` on as make one job. */
static bool submit_pieces(struct dataset *dataset, const char *path, struct request *request, size_t *next)
{
    const struct piece *pieces = request->pieces.items;
    struct failure failure = {0};
    size_t end = *next, cost = 0;

    for (; end < request->pieces.count &&
           cost + background_queue_cost(dataset, &pieces[end]) <= background_queue_most_cost(dataset);
         end++)
        cost += background_queue_cost(dataset, &pieces[end]);
    if (end == *next)
        return false;

    struct background_job *job = background_queue_open(dataset, end - *next, cost);
    for (; *next < end; ++*next)
        if (!request->source.read(&request->source, &pieces[*next], 0,
                                  background_queue_add(job, &pieces[*next]), pieces[*next].bytes, &failure))
            return false;
    return background_queue_submit(job, path, &failure);
}

bool background_write_alone(struct dataset *dataset, const char *path, struct request *request)
{
    if (!background_write_suits(dataset) || !(background_queue_is_busy(dataset->file->journal) ||
                                              has_enough_to_filter(dataset, &request->pieces)))
        return false;

    uint64_t mark = clock_nanoseconds();
    for (size_t next = 0; next < request->pieces.count;)
        if (!submit_pieces(dataset, path, request, &next))
            return false;
    dataset->tally->bytes_in += request->bytes;
    dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
    return true;
}

struct owner {
    struct round_consumer consumer;
    const char *path;
    bool pending;
};

static bool copy_chunk(struct write *write, const struct chunk_record *record, void *to,
                       struct failure *failure)
{
    struct builder builder;
    const void *raw = exchange_complete_chunk(&builder, write, record, 0, to, failure)
                          ? builder_raw(&builder, failure)
                          : NULL;

    return raw && (raw == to || memcpy(to, raw, write->dataset->grid.chunk_bytes));
}

static bool consume_round(struct round_consumer *consumer, struct write *write, const struct round *round,
                          struct failure *failure)
{
    const struct owner *owner = (struct owner *)consumer;
    struct whole_chunk whole;

    describe_whole(&whole, &write->dataset->grid);
    const size_t cost = background_queue_cost(write->dataset, &whole.piece);
    const size_t most = background_queue_most_cost(write->dataset) / cost;

    for (const struct chunk_record *record = round->records, *end = record + round->count; record < end;) {
        size_t count = smaller(most, (size_t)(end - record));
        struct background_job *job = background_queue_open(write->dataset, count, count * cost);
        for (; count-- > 0; record++) {
            whole.piece.chunk = record->claim->chunk;
            if (owner->pending && !record->complete)
                return FAILURE(failure, "the rest of a chunk may be pending");
            if (!copy_chunk(write, record, background_queue_add(job, &whole.piece), failure))
                return false;
        }
        if (!background_queue_submit(job, owner->path, failure))
            return false;
    }
    return true;
}

bool background_write_jointly(struct dataset *dataset, const char *path, struct request *request,
                              bool pending)
{
    struct owner owner = {{consume_round}, path, pending};

    if (!write_to_owners(dataset, &request->pieces, &request->source, &owner.consumer, &(struct failure){0}))
        return false;
    dataset->tally->bytes_in += request->bytes;
    return true;
}
