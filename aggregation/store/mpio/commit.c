#include "aggregation/store/mpio/commit.h"

#include "aggregation/store/mpio/stand_in.h"
#include "aggregation/store/quirks/prefill.h"

#include <stdlib.h>

enum { PLACEMENT_WORDS = sizeof(struct placement) / sizeof(int64_t) };

#define FOR_EACH_IN_ROUND(placement, commit, round)                                   \
    for (int rank = 0; rank < (commit)->dataset->file->team.size; rank++)             \
        for (struct placements part = schedule_part((commit)->schedule, rank, round); \
             part.count-- > 0 && ((placement) = part.items++);)

struct commit *commit_begin(const struct dataset *dataset, struct schedule *schedule, struct failure *failure)
{
    const struct team *team = &dataset->file->team;
    struct commit *commit = failure_calloc(failure, 1, sizeof *commit);
    uint64_t doubt = chunk_index_prepare(dataset, failure);

    if (commit)
        *commit = (struct commit){
            .dataset = dataset,
            .schedule = schedule,
            .counts = failure_calloc(failure, (size_t)team->size, sizeof *commit->counts),
            .starts = failure_calloc(failure, (size_t)team->size, sizeof *commit->starts),
            .stretches = failure_calloc(failure, schedule->round_chunks, sizeof *commit->stretches),
        };
    if (team_agree_on_max(team, &doubt, 1, failure) && commit) {
        commit->doubt = (enum ledger_doubt)doubt;
        return commit;
    }
    if (commit)
        commit_end(commit);
    return NULL;
}

void commit_find(struct commit *commit, struct failure *failure)
{
    chunk_index_find(commit->dataset, commit->doubt, commit->schedule, failure);
    if (!commit->schedule->space_is_reserved)
        commit->prefill_bytes = prefill_for_commit(commit->dataset, failure);
}

bool commit_end(struct commit *commit)
{
    const bool damaged = commit->damaged;

    free(commit->counts);
    free(commit->starts);
    free(commit->stretches);
    free(commit);
    return !damaged;
}

/* Collective. */
static void share_sizes(struct commit *commit, size_t round, struct failure *failure)
{
    const struct team *team = &commit->dataset->file->team;
    struct placement *all = commit->schedule->placements;

    for (int rank = 0; rank < team->size; rank++) {
        const struct placements part = schedule_part(commit->schedule, rank, round);
        commit->starts[rank] = (int)(part.items - all) * PLACEMENT_WORDS;
        commit->counts[rank] = (int)part.count * PLACEMENT_WORDS;
    }
    real_mpi_check(mpi.Allgatherv(MPI_IN_PLACE, 0, mpi.int64, all, commit->counts, commit->starts, mpi.int64,
                                  team->comm),
                   "sharing the sizes of chunks", failure);
}

/* Assumes that no freed space is reused. A chunk that keeps its size and mask stays where it is. */
static void make_room(struct commit *commit, size_t round, struct failure *failure)
{
    struct file *file = commit->dataset->file;
    const uint64_t index_bytes = chunk_index_entry_bytes(commit->dataset);
    const struct placement *placement;
    uint64_t bytes = commit->prefill_bytes;
    uint64_t aligned_chunks = 0;
    uint64_t largest_bytes = 0;

    FOR_EACH_IN_ROUND (placement, commit, round) {
        const struct extent *fresh = &placement->fresh;
        largest_bytes = larger(largest_bytes, fresh->bytes);
        if (fresh->bytes != placement->old.bytes || fresh->mask != placement->old.mask) {
            bytes += fresh->bytes + (placement->old.bytes ? 0 : index_bytes);
            aligned_chunks += fresh->bytes >= mpio_store_of(file)->alignment_threshold_bytes;
        }
    }
    if (stand_in_reserve(largest_bytes, failure) && !commit->schedule->space_is_reserved)
        mpio_store_reserve(file, bytes, aligned_chunks, failure);
    commit->prefill_bytes = 0;
}

/* Collective. HDF5 may flush its metadata, with barriers, inside any of these calls, so none is left out. */
static bool place_chunks(struct commit *commit, size_t round, struct failure *failure)
{
    const struct dataset *dataset = commit->dataset;
    struct placement *placement;
    uint64_t hash = 0;

    FOR_EACH_IN_ROUND (placement, commit, round) {
        chunk_index_place(dataset, placement, failure);
        hash = hash_mix(hash, placement->fresh.offset);
    }
    if (team_agree_on_same(&dataset->file->team, hash,
                           "HDF5 chose different places for the chunks on different ranks, so they have not "
                           "all made the same calls on this file",
                           failure))
        return true;
    chunk_index_note(dataset->file, dataset->address, STORE_CHANGED);
    commit->damaged = true;
    return false;
}

bool commit_place(struct commit *commit, size_t round, struct failure *failure)
{
    share_sizes(commit, round, failure);
    make_room(commit, round, failure);
    return team_agree(&commit->dataset->file->team, failure) && place_chunks(commit, round, failure);
}
