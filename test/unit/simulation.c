#include "test/unit/simulation.h"

#include "aggregation/plan/owners.h"
#include "test/unit/fixtures.h"

#include <time.h>

enum { MAX_DEPTH = 32 };

/* HDF5 1.14.6 gathers one H5D_chunk_redistribute_info_t for each writer of each chunk. */
enum { HDF5_RECORD_BYTES = 48 };

struct reduction {
    const struct write *write;
    size_t next_part;
    struct claims *lists[MAX_DEPTH];
};

static void *allocate(size_t count, size_t item_bytes)
{
    void *items = calloc(count, item_bytes);

    if (!items)
        abort();
    return items;
}

/* Unlike the wall clock, this leaves out other users of the machine. */
static double processor_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Ranks come in order. */
static void claim(struct reduction *reduction, int rank, struct claims *claims)
{
    const struct write *write = reduction->write;

    *claims = (struct claims){.capacity = write->chunks};
    while (reduction->next_part < write->part_count && write->parts[reduction->next_part].rank == rank) {
        const struct part *part = &write->parts[reduction->next_part++];
        claims_append(claims, part->chunk, rank, part->bytes, false);
    }
}

/* Leaves the claims of `count` ranks in lists[depth]; gives the time of the slowest chain of merges. */
static double reduce(struct reduction *reduction, int first, int count, unsigned depth)
{
    if (!reduction->lists[depth])
        reduction->lists[depth] = allocate(1, claims_bytes(reduction->write->chunks));
    if (count == 1) {
        claim(reduction, first, reduction->lists[depth]);
        return 0;
    }
    const double low = reduce(reduction, first, count / 2, depth);
    const double high = reduce(reduction, first + count / 2, count - count / 2, depth + 1);
    const double start = processor_seconds();
    claims_merge(reduction->lists[depth], reduction->lists[depth + 1]);
    return (low > high ? low : high) + processor_seconds() - start;
}

static void measure(const struct write *write, const int *owners, struct outcome *outcome)
{
    uint64_t *loads = allocate((size_t)write->ranks, sizeof *loads);
    uint64_t most = 0;
    uint64_t moved_bytes = 0;

    for (uint64_t chunk = 0; chunk < write->chunks; chunk++)
        most = larger(most, ++loads[owners[chunk]]);
    for (size_t i = 0; i < write->part_count; i++)
        if (owners[write->parts[i].chunk] != write->parts[i].rank)
            moved_bytes += write->parts[i].bytes;
    outcome->busiest = (double)most * write->ranks / (double)write->chunks;
    outcome->moved = (double)moved_bytes / (double)write->bytes;
    free(loads);
}

struct outcome simulation_plan(const struct write *write, enum owner_policy policy)
{
    struct reduction reduction = {.write = write};
    int *owners = allocate(write->chunks, sizeof *owners);
    struct outcome outcome = {.seconds = reduce(&reduction, 0, write->ranks, 0)};
    struct failure failure = {0};

    /* The patterns write every chunk, so a claim's place in the list is its chunk. */
    const struct claims *claims = reduction.lists[0];
    assert_int_equal(claims->count, write->chunks);
    assert_false(claims->overflowed);

    const double start = processor_seconds();
    assert_true(owners_assign(claims, write->ranks, policy, owners, &failure));
    outcome.seconds += processor_seconds() - start;

    /* Balancing also takes an order of the chunks and a load for each rank. */
    outcome.bytes = claims_bytes(write->chunks) + write->chunks * sizeof *owners;
    if (policy == OWNER_BALANCED)
        outcome.bytes += write->chunks * sizeof(uint32_t) + (size_t)write->ranks * sizeof(size_t);
    measure(write, owners, &outcome);

    for (unsigned depth = 0; depth < MAX_DEPTH; depth++)
        free(reduction.lists[depth]);
    free(owners);
    return outcome;
}

static int by_chunk_then_rank(const void *a, const void *b)
{
    const struct part *x = a;
    const struct part *y = b;
    return x->chunk != y->chunk ? compare(x->chunk, y->chunk) : x->rank - y->rank;
}

struct outcome simulation_hdf5(const struct write *write)
{
    struct part *parts = allocate(write->part_count, sizeof *parts);
    uint64_t *loads = allocate((size_t)write->ranks, sizeof *loads);
    int *owners = allocate(write->chunks, sizeof *owners);
    struct outcome outcome = {.bytes = write->part_count * HDF5_RECORD_BYTES};

    memcpy(parts, write->parts, write->part_count * sizeof *parts);
    qsort(parts, write->part_count, sizeof *parts, by_chunk_then_rank);
    for (size_t i = 0; i < write->part_count;) {
        const uint64_t chunk = parts[i].chunk;
        int owner = parts[i].rank;
        for (; i < write->part_count && parts[i].chunk == chunk; i++)
            if (loads[parts[i].rank] < loads[owner])
                owner = parts[i].rank;
        owners[chunk] = owner;
        loads[owner]++;
    }
    measure(write, owners, &outcome);
    free(parts);
    free(loads);
    free(owners);
    return outcome;
}
