#include "aggregation/plan/plan.h"

#include "aggregation/plan/owners.h"
#include "support/numbers.h"

#include <stdlib.h>

/* A first guess at the number of chunks, when ranks x chunks and the range of indices are both larger. */
#define FIRST_CAPACITY ((size_t)1 << 16)
enum { CAPACITY_GROWTH = 4 };

/* The merged claims travel as one MPI element, which must stay below 2 GiB. */
#define MOST_CHUNKS ((size_t)50 * 1000 * 1000)

/* What a chunk's records take on its owner. */
enum { OWNER_RECORD_BYTES = 512 };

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

/* Collective. A rank that cannot make the type or the operation fails before the others wait for it. */
static bool merge_over_ranks(struct claims *claims, uint64_t capacity, const struct team *team,
                             struct failure *failure)
{
    static const char action[] = "merging the ranks' claims";
    MPI_Datatype list;
    MPI_Op merge;

    if (team->size == 1)
        return team_agree(team, failure);
    const bool typed =
        real_mpi_check(mpi.Type_contiguous((int)claims_bytes(capacity), mpi.byte, &list), action, failure);
    const bool made = typed && real_mpi_check(mpi.Type_commit(&list), action, failure) &&
                      real_mpi_check(mpi.Op_create(merge_operation, true, &merge), action, failure);
    const bool merged =
        team_agree(team, failure) && made &&
        real_mpi_check(mpi.Allreduce(MPI_IN_PLACE, claims, 1, list, merge, team->comm), action, failure);

    if (made)
        mpi.Op_free(&merge);
    if (typed)
        mpi.Type_free(&list);
    return merged;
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
        if (claims) {
            claims->capacity = capacity;
            state_claims(claims, pieces, team->rank);
        }
        if (!merge_over_ranks(claims, capacity, team, failure) || !claims) {
            free(claims);
            return NULL;
        }
        if (!claims->overflowed)
            return claims;
        free(claims);
        if (capacity == MOST_CHUNKS)
            failure_record(failure, "one write may touch at most %zu chunks", MOST_CHUNKS);
    }
}

static void choose_strategy(struct schedule *schedule, const struct file *file, const uint64_t *surveyed)
{
    const uint64_t threshold =
        surveyed[LINK_THRESHOLD] ? surveyed[LINK_THRESHOLD] : file->settings.link_threshold;

    schedule->strategy_from_list = surveyed[STRATEGY] || surveyed[LINK_THRESHOLD];
    schedule->strategy = (enum strategy)surveyed[STRATEGY];
    schedule->strategy_is_open = !schedule->strategy_from_list && threshold == LINK_THRESHOLD_AUTO;
    if (schedule->strategy == STRATEGY_BY_THRESHOLD)
        schedule->strategy = schedule->chunk_count / (size_t)file->team.size >= threshold
                                 ? STRATEGY_LINKED_CHUNK
                                 : STRATEGY_MULTI_CHUNK;
}

/* Turns each rank's load, which is in the `firsts` of the rank after it, into the start of its placements. */
static void size_rounds(struct schedule *schedule, const struct dataset *dataset)
{
    const uint64_t budget = engine_budget_bytes(&dataset->file->settings, FOR_ROUNDS);
    const uint64_t chunk_cost = COPIES_PER_CHUNK * dataset->grid.chunk_bytes + OWNER_RECORD_BYTES;
    size_t busiest = 1;

    for (int rank = 0; rank < dataset->file->team.size; rank++) {
        busiest = larger(busiest, schedule->firsts[rank + 1]);
        schedule->firsts[rank + 1] += schedule->firsts[rank];
    }
    schedule->rounds = divide_up(busiest, larger(1, budget / chunk_cost));
    schedule->round_chunks = divide_up(busiest, schedule->rounds);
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

/* Lists every rank's chunks, and this rank's claims and routes. `loads` starts zeroed. */
static void distribute(struct plan *plan, const struct claims *claims, const int *owners, size_t *loads,
                       const struct pieces *pieces, int rank)
{
    const struct schedule *schedule = &plan->schedule;
    size_t next = 0;

    for (size_t i = 0; i < claims->count; i++) {
        const uint64_t chunk = claims->items[i].chunk;
        const size_t place = loads[owners[i]]++;
        schedule->placements[schedule->firsts[owners[i]] + place].chunk = chunk;
        if (owners[i] == rank)
            plan->owned[place] = claims->items[i];
        for (size_t first = next; next < pieces->count && pieces->items[next].chunk == chunk; next++)
            plan->routes[next] =
                (struct route){&pieces->items[next], (uint32_t)(place / schedule->round_chunks), owners[i],
                               next == first, 0};
    }
    plan->route_count = next;
    qsort(plan->routes, plan->route_count, sizeof *plan->routes, compare_routes);
}

static void assign(struct plan *plan, const struct dataset *dataset, const struct claims *claims,
                   const struct pieces *pieces, struct failure *failure)
{
    const struct team *team = &dataset->file->team;
    struct schedule *schedule = &plan->schedule;
    int *owners = failure_calloc(failure, claims->count, sizeof *owners);
    size_t *loads = failure_calloc(failure, (size_t)team->size, sizeof *loads);

    schedule->firsts = failure_calloc(failure, (size_t)team->size + 1, sizeof *schedule->firsts);
    schedule->placements = failure_calloc(failure, claims->count, sizeof *schedule->placements);
    plan->routes = failure_calloc(failure, pieces->count, sizeof *plan->routes);
    if (!failure->failed &&
        owners_assign(claims, team->size, dataset->file->settings.owner, owners, failure)) {
        for (size_t i = 0; i < claims->count; i++)
            schedule->firsts[owners[i] + 1]++;
        plan->owned_count = schedule->firsts[team->rank + 1];
        plan->owned = failure_calloc(failure, plan->owned_count, sizeof *plan->owned);
        size_rounds(schedule, dataset);
        if (plan->owned)
            distribute(plan, claims, owners, loads, pieces, team->rank);
    }
    free(loads);
    free(owners);
}

bool plan_make(struct plan *plan, const struct dataset *dataset, const struct pieces *pieces,
               struct io_wish wish, struct failure *failure)
{
    uint64_t surveyed[SURVEYED];

    *plan = (struct plan){0};
    if (!survey(surveyed, dataset, pieces, wish, failure))
        return false;
    plan->surveyed = true;
    if (surveyed[MOST_PIECES] > 0) {
        struct claims *claims = gather_claims(&dataset->file->team, pieces, surveyed, failure);
        if (!claims)
            return false;
        plan->schedule.chunk_count = claims->count;
        assign(plan, dataset, claims, pieces, failure);
        free(claims);
    }
    choose_strategy(&plan->schedule, dataset->file, surveyed);
    return true;
}

void plan_free(struct plan *plan)
{
    free(plan->schedule.placements);
    free(plan->schedule.firsts);
    free(plan->owned);
    free(plan->routes);
}
