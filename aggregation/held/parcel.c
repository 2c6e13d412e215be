#include "aggregation/held/parcel.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/write/write.h"
#include "support/clock.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>

struct parcel {
    struct parcel *earlier, *later;
    struct held_dataset *held;
    struct chunk_filter filter;
    struct pool_batch batch;
    bool awaited; /* the pool is done with it */
    struct failure failure;

    struct buffer stored;
    uint64_t cost_bytes;
    unsigned worker;
    size_t count;
    struct sent_chunk {
        struct held_chunk *chunk;
        size_t stored_offset;
        struct extent extent;
    } items[];
};

static size_t chunks_in_parcel(const struct held_dataset *held)
{
    return divide_up(PARCEL_BYTES, hold_chunk_cost(held));
}

uint64_t parcel_room_bytes(const struct held_dataset *held)
{
    return chunks_in_parcel(held) * chunk_filter_bound(&(struct chunk_filter){.dataset = held->dataset});
}

static bool filter_parcel(void *context, size_t task, unsigned worker, struct failure *failure)
{
    struct parcel *parcel = context;
    size_t bytes = 0;

    (void)task;
    parcel->worker = worker;
    for (struct sent_chunk *item = parcel->items; item < parcel->items + parcel->count; item++) {
        struct builder builder = {&parcel->filter, worker, item->chunk->index, BASE_BORROWED,
                                  .bytes = item->chunk->raw.bytes};
        item->stored_offset = bytes;
        if (!builder_store(&builder, &parcel->stored, bytes, &item->extent, failure))
            return false;
        bytes += item->extent.bytes;
    }
    return true;
}

bool parcel_send(struct held_dataset *held, enum held_state state, struct failure *failure)
{
    struct hold *hold = hold_of(held);
    const size_t count = smaller(chunks_in_parcel(held), held->resting_bytes[state] / hold_chunk_cost(held));
    struct parcel *parcel = failure_calloc(failure, 1, sizeof *parcel + count * sizeof *parcel->items);

    if (!parcel ||
        !hold_take(hold, &parcel->stored, parcel_room_bytes(held), hold_budget_bytes(held), failure)) {
        free(parcel);
        return false;
    }
    for (; parcel->count < count; parcel->count++) {
        struct held_chunk *chunk = TAILQ_FIRST(&held->resting[state]);
        hold_lift(held, chunk);
        chunk->state = HELD_SENT;
        chunk->parcel = parcel;
        parcel->items[parcel->count].chunk = chunk;
    }
    parcel->held = held;
    parcel->filter.dataset = held->dataset;
    if (held->threads == 1)
        chunk_filter_plan_threads(&parcel->filter, 1);
    parcel->cost_bytes = count * hold_chunk_cost(held) + parcel->stored.capacity;
    parcel->earlier = hold->newest;
    *(hold->newest ? &hold->newest->later : &hold->oldest) = parcel;
    hold->newest = parcel;
    hold->parcel_count++;
    hold->parcel_bytes += parcel->cost_bytes;
    log_set_file(held->dataset->file->name);
    pool_start(&held->dataset->file->engine->pool, &parcel->batch, held->threads, filter_parcel, parcel, 1);
    return true;
}

struct held_dataset *parcel_dataset(const struct parcel *parcel)
{
    return parcel->held;
}

bool parcel_is_filtered(struct parcel *parcel)
{
    return parcel->awaited || pool_is_done(&parcel->batch);
}

static struct parcel *first_from(struct parcel *parcel, const struct held_dataset *held)
{
    while (parcel && parcel->held != held)
        parcel = parcel->later;
    return parcel;
}

struct parcel *parcel_first_of(const struct held_dataset *held)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): unpack() unlinks a parcel before it frees it. */
    return first_from(hold_of(held)->oldest, held);
}

static void await(struct parcel *parcel)
{
    if (!parcel->awaited)
        pool_finish(&parcel->batch, &parcel->failure);
    parcel->awaited = true;
}

static void count_and_log(struct parcel *parcel, const struct sent_chunk *item)
{
    struct tally *tally = parcel->held->dataset->tally;

    tally->chunks_filtered++;
    tally->chunks_merged += item->chunk->merged;
    builder_log(&(struct builder){&parcel->filter, parcel->worker, item->chunk->index, .room = NULL},
                &item->extent, item->chunk->merged);
}

static void unpack(struct parcel *parcel, bool stored)
{
    struct held_dataset *held = parcel->held;
    struct hold *hold = hold_of(held);

    *(parcel->earlier ? &parcel->earlier->later : &hold->oldest) = parcel->later;
    *(parcel->later ? &parcel->later->earlier : &hold->newest) = parcel->earlier;
    hold->parcel_count--;
    hold->parcel_bytes -= parcel->cost_bytes;
    for (const struct sent_chunk *item = parcel->items; item < parcel->items + parcel->count; item++) {
        if (stored) {
            count_and_log(parcel, item);
            hold_discard(held, item->chunk);
        } else {
            hold_rest(held, item->chunk, HELD_WHOLE);
        }
    }
    hold_give_back(hold, &parcel->stored, hold_budget_bytes(held));
    free(parcel);
}

void parcel_recall(struct parcel *parcel)
{
    await(parcel);
    unpack(parcel, false);
}

void parcel_recall_all(struct held_dataset *held)
{
    for (struct parcel *parcel; (parcel = parcel_first_of(held));)
        parcel_recall(parcel);
}

static void renumber(struct held_dataset *held, struct held_chunk *chunk, const struct grid *grid)
{
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(&held->grid, chunk->index, corner);
    chunk->index = grid_index(grid, corner);
    map_add(&held->chunks, chunk->index, chunk, NULL); /* it has had room for them all */
}

/* Growth along the first dimension changes no index. */
void parcel_follow_grid(struct held_dataset *held, const struct grid *grid)
{
    struct held_chunk *chunk;

    if (memcmp(held->grid.chunks + 1, grid->chunks + 1, (grid->dimensions - 1) * sizeof *grid->chunks) != 0) {
        map_clear(&held->chunks);
        for (struct parcel *parcel = parcel_first_of(held); parcel;
             parcel = first_from(parcel->later, held)) {
            await(parcel);
            for (size_t i = 0; i < parcel->count; i++)
                renumber(held, parcel->items[i].chunk, grid);
        }
        for (size_t state = 0; state < COUNT_OF(held->resting); state++)
            TAILQ_FOREACH (chunk, &held->resting[state], link)
                renumber(held, chunk, grid);
    }
    grid_set_extent(&held->grid, grid->extent);
}

static bool add_pieces(struct pieces *pieces, const struct parcel *parcel, struct failure *failure)
{
    for (const struct sent_chunk *item = parcel->items; item < parcel->items + parcel->count; item++)
        if (!pieces_add(pieces,
                        &(struct piece){.chunk = item->chunk->index,
                                        .bytes = item->extent.bytes,
                                        .in_source = parcel->stored.bytes + item->stored_offset,
                                        .filter_mask = item->extent.mask},
                        failure))
            return false;
    return failure_pass_on(failure, &parcel->failure);
}

/* The write copies what it stores, so it is given little enough to stay in the processor's cache. */
static struct parcel *end_of_run(struct parcel *first)
{
    const uint64_t most_bytes = smaller(4 * MIB, hold_budget_bytes(first->held) / 4);
    struct parcel *end = first->later;

    for (uint64_t bytes = first->cost_bytes;
         end && end->held == first->held && (bytes += end->cost_bytes) <= most_bytes &&
         parcel_is_filtered(end);
         end = end->later)
        await(end);
    return end;
}

bool parcel_store(struct parcel *parcel, struct failure *failure)
{
    struct held_dataset *held = parcel->held;
    struct pieces pieces = {0};
    struct failure own = {0};
    uint64_t clock = clock_nanoseconds();

    await(parcel);
    held->dataset->tally->seconds[STEP_FILTER] += clock_lap(&clock);
    const struct parcel *end = end_of_run(parcel);
    if (dataset_refresh(held->dataset, &own))
        parcel_follow_grid(held, &held->dataset->grid);
    for (const struct parcel *member = parcel; member != end && !own.failed; member = member->later)
        add_pieces(&pieces, member, &own);
    if (!own.failed && pieces.items) {
        qsort(pieces.items, pieces.count, sizeof *pieces.items, piece_compare);
        write_pieces(held->dataset, &pieces, &(struct source){.read = piece_read_copy}, H5P_DEFAULT, &own);
    }
    pieces_free(&pieces);
    while (parcel != end) {
        struct parcel *later = parcel->later;
        unpack(parcel, !own.failed);
        parcel = later;
    }
    held->stuck = own.failed;
    if (own.failed)
        parcel_recall_all(held);
    return failure_pass_on(failure, &own);
}
