#include "aggregation/plan.h"

#include "aggregation/owners.h"
#include "support/numbers.h"

#include <stdlib.h>

/* A first guess at the number of chunks, when ranks x chunks and the range of indices are both larger. */
#define FIRST_CAPACITY ((size_t)1 << 16)
enum { CAPACITY_GROWTH = 4 };

/* The merged claims travel as one MPI element, which must stay below 2 GiB. */
#define MOST_CHUNKS ((size_t)50 * 1000 * 1000)

/*
 * A chunk in a round can need five copies: old and stored, raw, new and stored, and the last two again for
 * the round before. Its records take a little on its owner, and a little less on every rank. A quarter
 * of BUFFER is left for the filter threads and the fragments.
 */
enum { COPIES_PER_CHUNK = 5, OWNER_RECORD_BYTES = 512, SHARED_RECORD_BYTES = 40 };

/* What the ranks settle before anything else, each by taking the maximum. */
enum { IDENTITY, NOT_IDENTITY, MOST_PIECES, END_CHUNK, NOT_FIRST_CHUNK, STRATEGY, LINK_THRESHOLD, SURVEYED };

static bool survey(uint64_t *values, const struct dataset *dataset, const struct pieces *pieces,
                   struct io_wish wish, struct failure *failure)
{
    const struct team *team = &dataset->file->team;
    const uint64_t identity = grid_hash(&dataset->grid, dataset->address, dataset->grid.extent);

    values[IDENTITY] = identity;
    values[NOT_IDENTITY] = ~identity;
    values[MOST_PIECES] = pieces->count;
    values[END_CHUNK] = pieces->count ? pieces->items[pieces->count - 1].chunk + 1 : 0;
    values[NOT_FIRST_CHUNK] = pieces->count ? ~pieces->items[0].chunk : 0;
    values[STRATEGY] = wish.strategy;
    values[LINK_THRESHOLD] = wish.link_threshold;
    if (!team_agree_on_max(team, values, SURVEYED, failure))
        return false;
    if (values[IDENTITY] == ~values[NOT_IDENTITY])
        return true;
    failure_record(failure,
                   "the ranks passed different datasets to one collective write; with H5SLUICE_DEFER=1 "
                   "each rank may write a dataset of its own");
    return team_agree(team, failure);
}

static void state_claims(struct claims *claims, const struct pieces *pieces, int rank)
{
    for (size_t first = 0, end = 0; first < pieces->count; first = end) {
        const struct piece *piece = &pieces->items[first];
        uint64_t bytes = 0;
        while (end < pieces->count && pieces->items[end].chunk == piece->chunk)
            bytes += pieces->items[end++].bytes;
        claims_append(claims, piece->chunk, rank, bytes, end == first + 1 && piece_is_prefiltered(piece));
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function */
static void merge_operation(void *other, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    if (*count > 0)
        claims_merge(into, other);
}

static void merge_over_ranks(struct claims *claims, const struct team *team)
{
    MPI_Datatype list;
    MPI_Op merge;

    mpi.Type_contiguous((int)claims_bytes(claims->capacity), mpi.byte, &list);
    mpi.Type_commit(&list);
    mpi.Op_create(merge_operation, true, &merge);
    mpi.Allreduce(MPI_IN_PLACE, claims, 1, list, merge, team->comm);
    mpi.Op_free(&merge);
    mpi.Type_free(&list);
}

/* Collective. All ranks' claims, or NULL on every rank. */
static struct claims *gather_claims(const struct team *team, const struct pieces *pieces,
                                    const uint64_t *surveyed, struct failure *failure)
{
    const uint64_t bound = smaller(surveyed[END_CHUNK] - ~surveyed[NOT_FIRST_CHUNK],
                                   saturating_product(surveyed[MOST_PIECES], (uint64_t)team->size));

    for (uint64_t guess = larger(FIRST_CAPACITY, 2 * surveyed[MOST_PIECES]);; guess *= CAPACITY_GROWTH) {
        const uint64_t capacity = smaller(smaller(guess, bound), MOST_CHUNKS);
        struct claims *claims = failure_calloc(failure, 1, claims_bytes(capacity));
        if (!team_agree(team, failure) || !claims) {
            free(claims);
            return NULL;
        }
        claims->capacity = capacity;
        state_claims(claims, pieces, team->rank);
        merge_over_ranks(claims, team);
        if (!claims->overflowed)
            return claims;
        free(claims);
        if (capacity == MOST_CHUNKS)
            failure_record(failure, "one write may touch at most %zu chunks", MOST_CHUNKS);
    }
}

static void choose_strategy(struct plan *plan, const struct file *file, const uint64_t *surveyed)
{
    const uint64_t threshold =
        surveyed[LINK_THRESHOLD] ? surveyed[LINK_THRESHOLD] : file->settings.link_threshold;

    plan->strategy_from_list = surveyed[STRATEGY] || surveyed[LINK_THRESHOLD];
    plan->strategy = (enum strategy)surveyed[STRATEGY];
    if (plan->strategy == STRATEGY_BY_THRESHOLD)
        plan->strategy = plan->chunk_count / (size_t)file->team.size >= threshold ? STRATEGY_LINKED_CHUNK
                                                                                  : STRATEGY_MULTI_CHUNK;
}

static void size_rounds(struct plan *plan, const struct dataset *dataset)
{
    const size_t ranks = (size_t)dataset->file->team.size;
    const uint64_t budget = dataset->file->settings.buffer_bytes / 4 * 3;
    const uint64_t chunk_cost =
        COPIES_PER_CHUNK * dataset->grid.chunk_bytes + OWNER_RECORD_BYTES + ranks * SHARED_RECORD_BYTES;
    size_t busiest = 1;

    for (size_t rank = 0; rank < ranks; rank++)
        busiest = larger(busiest, plan->loads[rank]);
    plan->rounds = divide_up(busiest, larger(1, budget / chunk_cost));
    plan->round_chunks = divide_up(busiest, plan->rounds);
}

static int compare_routes(const void *a, const void *b)
{
    const struct route *x = a;
    const struct route *y = b;

    if (x->round != y->round)
        return compare(x->round, y->round);
    if (x->owner != y->owner)
        return x->owner - y->owner;
    return x->piece->stamp != y->piece->stamp ? compare(x->piece->stamp, y->piece->stamp)
                                              : compare(x->piece->chunk, y->piece->chunk);
}

/* Keeps this rank's part of the assignment. Until the rounds are sized, `round` is a place in the owner's
 * list. */
static void take_own_part(struct plan *plan, const struct claims *claims, const int *owners,
                          const struct pieces *pieces, int rank)
{
    size_t next = 0;

    for (size_t i = 0; i < claims->count; i++) {
        const size_t place = plan->loads[owners[i]]++;
        if (owners[i] == rank)
            plan->owned[place] = claims->items[i];
        for (size_t first = next; next < pieces->count && pieces->items[next].chunk == claims->items[i].chunk;
             next++)
            plan->routes[next] =
                (struct route){&pieces->items[next], (uint32_t)place, owners[i], next == first, 0};
    }
    plan->route_count = next;
}

static void assign(struct plan *plan, const struct dataset *dataset, const struct claims *claims,
                   const struct pieces *pieces, struct failure *failure)
{
    const struct team *team = &dataset->file->team;
    int *owners = failure_calloc(failure, claims->count, sizeof *owners);

    if (owners && owners_assign(claims, team->size, dataset->file->settings.owner, owners, failure)) {
        size_t owned_count = 0;
        for (size_t i = 0; i < claims->count; i++)
            owned_count += owners[i] == team->rank;
        plan->loads = failure_calloc(failure, (size_t)team->size, sizeof *plan->loads);
        plan->owned = failure_calloc(failure, owned_count, sizeof *plan->owned);
        plan->routes = failure_calloc(failure, pieces->count, sizeof *plan->routes);
    }
    if (owners && plan->loads && plan->owned && plan->routes) {
        take_own_part(plan, claims, owners, pieces, team->rank);
        size_rounds(plan, dataset);
        for (size_t i = 0; i < plan->route_count; i++)
            plan->routes[i].round /= (uint32_t)plan->round_chunks;
        qsort(plan->routes, plan->route_count, sizeof *plan->routes, compare_routes);
    }
    free(owners);
}

bool plan_make(struct plan *plan, const struct dataset *dataset, const struct pieces *pieces,
               struct io_wish wish, struct failure *failure)
{
    uint64_t surveyed[SURVEYED];

    *plan = (struct plan){0};
    if (!survey(surveyed, dataset, pieces, wish, failure))
        return false;
    if (surveyed[MOST_PIECES] > 0) {
        struct claims *claims = gather_claims(&dataset->file->team, pieces, surveyed, failure);
        if (!claims)
            return false;
        plan->chunk_count = claims->count;
        assign(plan, dataset, claims, pieces, failure);
        free(claims);
    }
    choose_strategy(plan, dataset->file, surveyed);
    return true;
}

void plan_free(struct plan *plan)
{
    free(plan->loads);
    free(plan->owned);
    free(plan->routes);
}

size_t plan_round_load(const struct plan *plan, int rank, size_t round)
{
    const size_t before = smaller(round * plan->round_chunks, plan->loads[rank]);
    return smaller(plan->round_chunks, plan->loads[rank] - before);
}
