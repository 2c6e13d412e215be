#include "aggregation/plan/plan.h"

#include "aggregation/plan/owners.h"
#include "support/numbers.h"

#include <stdlib.h>

/* A write of this many chunks is planned in one reduction, whose message still has no more than 256 bytes. */
enum { FEW_CHUNKS = 4 };

/* The next guess at the number of chunks, when ranks x chunks and the range of indices are both larger. */
#define MANY_CHUNKS ((size_t)1 << 16)
enum { CAPACITY_GROWTH = 4 };

/* The merged claims travel as one MPI element, which must stay below 2 GiB. */
#define MOST_CHUNKS ((size_t)50 * 1000 * 1000)

/* What a chunk's records take on its owner. */
enum { OWNER_RECORD_BYTES = 512 };

/* The votes that go with the claims. */
enum { FAILED, IDENTITY, NOT_IDENTITY, MOST_PIECES, END_CHUNK, NOT_FIRST_CHUNK, STRATEGY, LINK_THRESHOLD };

static void cast_votes(uint64_t *votes, const struct dataset *dataset, const struct pieces *pieces,
                       struct io_hints hints)
{
    votes[IDENTITY] = grid_hash(&dataset->grid, dataset->address, dataset->grid.extent);
    votes[NOT_IDENTITY] = ~votes[IDENTITY];
    votes[MOST_PIECES] = pieces->count;
    votes[END_CHUNK] = pieces->count ? pieces->items[pieces->count - 1].chunk + 1 : 0;
    votes[NOT_FIRST_CHUNK] = pieces->count ? ~pieces->items[0].chunk : 0;
    votes[STRATEGY] = hints.strategy;
    votes[LINK_THRESHOLD] = hints.link_threshold;
}

/* Collective if it is false. */
static bool check_votes(const uint64_t *votes, const struct team *team, struct failure *failure)
{
    if (!votes[FAILED] && votes[IDENTITY] != ~votes[NOT_IDENTITY])
        failure_record(failure,
                       "the ranks passed different datasets to one collective write; with H5SLUICE_DEFER=1 "
                       "each rank may write a dataset of its own");
    return !(votes[FAILED] || failure->failed) || team_agree(team, failure);
}

static void state_claims(struct claims *claims, const struct pieces *pieces, int rank)
{
    for (size_t first = 0, end = 0; first < pieces->count && !claims->overflowed; first = end) {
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

/* Collective. */
static bool merge_over_ranks(struct claims *claims, const struct team *team, struct failure *failure)
{
    static const char action[] = "merging the ranks' claims";
    MPI_Datatype list;
    MPI_Op merge;

    if (team->size == 1)
        return true;
    const bool typed = real_mpi_check(
        mpi.Type_contiguous((int)claims_bytes(claims->capacity), mpi.byte, &list), action, failure);
    const bool made = typed && real_mpi_check(mpi.Type_commit(&list), action, failure) &&
                      real_mpi_check(mpi.Op_create(merge_operation, true, &merge), action, failure);
    const bool merged =
        made &&
        real_mpi_check(mpi.Allreduce(MPI_IN_PLACE, claims, 1, list, merge, team->comm), action, failure);

    if (made)
        mpi.Op_free(&merge);
    if (typed)
        mpi.Type_free(&list);
    return merged;
}

/* Collective. For a write of more than a few chunks: all ranks' claims, or NULL on every rank. */
static struct claims *gather_many(const struct team *team, const struct pieces *pieces, const uint64_t *votes,
                                  struct failure *failure)
{
    const uint64_t bound = smaller(votes[END_CHUNK] - ~votes[NOT_FIRST_CHUNK],
                                   saturating_product(votes[MOST_PIECES], (uint64_t)team->size));

    for (uint64_t guess = larger(MANY_CHUNKS, 2 * votes[MOST_PIECES]);; guess *= CAPACITY_GROWTH) {
        const uint64_t capacity = smaller(smaller(guess, bound), MOST_CHUNKS);
        struct claims *claims = failure_calloc(failure, 1, claims_bytes(capacity));
        if (claims) {
            claims->capacity = capacity;
            state_claims(claims, pieces, team->rank);
        }
        if (team_agree(team, failure) && claims && merge_over_ranks(claims, team, failure) &&
            !claims->overflowed)
            return claims;
        free(claims);
        if (failure->failed)
            return NULL;
        if (capacity == MOST_CHUNKS)
            failure_record(failure, "one write may touch at most %zu chunks", MOST_CHUNKS);
    }
}

static void choose_strategy(struct schedule *schedule, const struct file *file, const uint64_t *votes)
{
    const uint64_t threshold = votes[LINK_THRESHOLD] ? votes[LINK_THRESHOLD] : file->settings.link_threshold;

    schedule->strategy_from_list = votes[STRATEGY] || votes[LINK_THRESHOLD];
    schedule->strategy = (enum strategy)votes[STRATEGY];
    schedule->strategy_is_open = !schedule->strategy_from_list && threshold == LINK_THRESHOLD_AUTO;
    if (schedule->strategy == STRATEGY_BY_THRESHOLD)
        schedule->strategy = schedule->chunk_count / (size_t)file->team.size >= threshold
                                 ? STRATEGY_LINKED_CHUNK
                                 : STRATEGY_MULTI_CHUNK;
}

/* Turns each rank's load, which is in the `firsts` of the rank after it, into the start of its placements. */
static void size_rounds(struct schedule *schedule, const struct dataset *dataset)
{
    const uint64_t budget = file_round_bytes(dataset->file);
    const uint64_t chunk_cost = COPIES_PER_CHUNK * dataset->grid.chunk_bytes + OWNER_RECORD_BYTES;
    size_t busiest = 1;

    for (int rank = 0; rank < dataset->file->team.size; rank++) {
        busiest = larger(busiest, schedule->firsts[rank + 1]);
        schedule->firsts[rank + 1] += schedule->firsts[rank];
    }
    schedule->rounds = divide_up(busiest, larger(1, budget / chunk_cost));
    schedule->round_chunks = divide_up(busiest, schedule->rounds);
}

static int compare_deliveries(const void *a, const void *b)
{
    const struct delivery *x = a;
    const struct delivery *y = b;

    if (x->round != y->round)
        return compare(x->round, y->round);
    if (x->owner != y->owner)
        return x->owner - y->owner;
    return x->piece->stamp != y->piece->stamp ? compare(x->piece->stamp, y->piece->stamp)
                                              : compare(x->piece->chunk, y->piece->chunk);
}

/* Lists every rank's chunks, and this rank's claims and deliveries. `loads` starts zeroed. */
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
            plan->deliveries[next] =
                (struct delivery){&pieces->items[next], (uint32_t)(place / schedule->round_chunks), owners[i],
                                  next == first, 0};
    }
    plan->delivery_count = next;
    qsort(plan->deliveries, plan->delivery_count, sizeof *plan->deliveries, compare_deliveries);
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
    plan->deliveries = failure_calloc(failure, pieces->count, sizeof *plan->deliveries);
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
               struct io_hints hints, struct failure *failure)
{
    const struct team *team = &dataset->file->team;
    union {
        unsigned char bytes[sizeof(struct claims) + FEW_CHUNKS * sizeof(struct claim)];
        struct claims claims;
    } room = {0};
    struct claims *few = &room.claims;

    *plan = (struct plan){0};
    few->capacity = FEW_CHUNKS;
    few->votes[FAILED] = failure->failed;
    if (!failure->failed) {
        cast_votes(few->votes, dataset, pieces, hints);
        state_claims(few, pieces, team->rank);
    }
    if (!merge_over_ranks(few, team, failure) || !check_votes(few->votes, team, failure))
        return false;
    plan->began = true;

    struct claims *claims = few->overflowed ? gather_many(team, pieces, few->votes, failure) : few;
    if (!claims)
        return false;
    plan->schedule.chunk_count = claims->count;
    if (claims->count > 0)
        assign(plan, dataset, claims, pieces, failure);
    choose_strategy(&plan->schedule, dataset->file, few->votes);
    if (claims != few)
        free(claims);
    return true;
}

void plan_free(struct plan *plan)
{
    free(plan->schedule.placements);
    free(plan->schedule.firsts);
    free(plan->owned);
    free(plan->deliveries);
}
