#include "aggregation/store/mpio/commit.h"

#include "aggregation/store/mpio/stand_in.h"
#include "aggregation/store/quirks/prefill.h"

#include <stdlib.h>

enum { PLACEMENT_WORDS = sizeof(struct placement) / sizeof(int64_t) };

#define FOR_EACH_IN_ROUND(placement, commit, round)                                   \
    for (int rank = 0; rank < (commit)->dataset->file->team.size; rank++)             \
        for (struct placements part = schedule_part((commit)->schedule, rank, round); \
             part.count-- > 0 && ((placement) = part.items++);)

bool commit_open(struct commit *commit, struct failure *failure)
{
    const struct dataset *dataset = commit->dataset;
    const struct team *team = &dataset->file->team;

    commit->doubt = chunk_index_prepare(dataset, failure);
    commit->counts = failure_calloc(failure, (size_t)team->size, sizeof *commit->counts);
    commit->starts = failure_calloc(failure, (size_t)team->size, sizeof *commit->starts);
    return team_agree_on_max(team, &commit->doubt, 1, failure);
}

void commit_find(struct commit *commit, struct failure *failure)
{
    const struct schedule *schedule = commit->schedule;

    chunk_index_find(commit->dataset, (enum ledger_doubt)commit->doubt, schedule->placements,
                     schedule->chunk_count, failure);
    commit->prefill_bytes = commit->space_is_reserved ? 0 : prefill_for_commit(commit->dataset, failure);
}

void commit_close(struct commit *commit)
{
    free(commit->counts);
    free(commit->starts);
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
    const uint64_t index_bytes = chunk_index_index_bytes(commit->dataset);
    const struct placement *placement;
    uint64_t bytes = commit->prefill_bytes;
    uint64_t aligned_chunks = 0;
    uint64_t largest_bytes = 0;

    FOR_EACH_IN_ROUND (placement, commit, round) {
        const struct extent *fresh = &placement->fresh;
        largest_bytes = larger(largest_bytes, fresh->bytes);
        if (fresh->bytes != placement->old.bytes || fresh->mask != placement->old.mask) {
            bytes += fresh->bytes + (placement->old.bytes ? 0 : index_bytes);
            aligned_chunks += fresh->bytes >= file->alignment_threshold_bytes;
        }
    }
    if (stand_in_reserve(largest_bytes, failure) && !commit->space_is_reserved)
        file_reserve(file, bytes, aligned_chunks, failure);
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
    chunk_index_doubt(dataset->file, dataset->address);
    commit->damaged = true;
    return false;
}

/* For the report. Each chunk is remembered by one rank. If memory is short the count is only too low. */
static void count_rewrites(const struct commit *commit, size_t round)
{
    const struct dataset *dataset = commit->dataset;
    struct file *file = dataset->file;
    const struct placement *placement;
    struct failure ignored = {0};

    FOR_EACH_IN_ROUND (placement, commit, round) {
        uint64_t corner[MAX_DIMENSIONS];
        grid_corner(&dataset->grid, placement->chunk, corner);
        const uint64_t key = grid_hash(&dataset->grid, dataset->address, corner);
        if (key % (uint64_t)file->team.size != (uint64_t)file->team.rank)
            continue;
        if (map_get(&file->stored_chunks, key))
            dataset->tally->chunks_rewritten += placement->old.bytes > 0;
        else
            map_add(&file->stored_chunks, key, file, &ignored);
    }
}

bool commit_round(struct commit *commit, size_t round, struct failure *failure)
{
    const struct file *file = commit->dataset->file;

    share_sizes(commit, round, failure);
    make_room(commit, round, failure);
    if (!team_agree(&file->team, failure) || !place_chunks(commit, round, failure))
        return false;
    if (file->settings.report.wanted)
        count_rewrites(commit, round);
    return true;
}
