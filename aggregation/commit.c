#include "aggregation/commit.h"

#include "aggregation/prefill.h"
#include "support/numbers.h"

#include <stdlib.h>

struct commit_entry {
    uint64_t chunk;
    struct extent old;
    struct extent fresh;
};

enum { ENTRY_WORDS = sizeof(struct commit_entry) / sizeof(int64_t) };

bool commit_open(struct commit *commit, struct write *write, struct failure *failure)
{
    const size_t ranks = (size_t)write->dataset->file->team.size;

    commit->write = write;
    commit->prefill_bytes = commit->space_is_reserved ? 0 : prefill_for_commit(write->dataset, failure);
    commit->entries = failure_calloc(
        failure, smaller(write->plan.chunk_count, ranks * write->plan.round_chunks), sizeof *commit->entries);
    commit->counts = failure_calloc(failure, ranks, sizeof *commit->counts);
    commit->starts = failure_calloc(failure, ranks, sizeof *commit->starts);
    return !failure->failed && storage_prepare(write->dataset, failure);
}

void commit_close(struct commit *commit)
{
    free(commit->entries);
    free(commit->counts);
    free(commit->starts);
}

static struct commit_entry *own_entries(const struct commit *commit)
{
    return commit->entries + commit->starts[commit->write->dataset->file->team.rank] / ENTRY_WORDS;
}

/* Collective. Gives the number of entries. */
static size_t share_sizes(struct commit *commit, const struct round *round, struct failure *failure)
{
    const struct team *team = &commit->write->dataset->file->team;
    int words = 0;

    for (int rank = 0; rank < team->size; rank++) {
        commit->starts[rank] = words;
        commit->counts[rank] = (int)plan_round_load(&commit->write->plan, rank, round->number) * ENTRY_WORDS;
        words += commit->counts[rank];
    }
    for (size_t i = 0; i < round->count; i++) {
        const struct chunk_record *record = &round->records[i];
        own_entries(commit)[i] = (struct commit_entry){record->claim->chunk, record->old, record->fresh};
    }
    real_mpi_check(mpi.Allgatherv(MPI_IN_PLACE, 0, mpi.int64, commit->entries, commit->counts, commit->starts,
                                  mpi.int64, team->comm),
                   "sharing the sizes of chunks", failure);
    return (size_t)words / ENTRY_WORDS;
}

/* Assumes that no freed space is reused. A chunk that keeps its size and mask stays where it is. */
static void reserve_space(struct commit *commit, size_t count, struct failure *failure)
{
    const struct dataset *dataset = commit->write->dataset;
    const uint64_t index_bytes = storage_index_bytes(dataset);
    uint64_t bytes = commit->prefill_bytes;
    uint64_t aligned_chunks = 0;

    for (const struct commit_entry *entry = commit->entries; entry < commit->entries + count; entry++)
        if (entry->fresh.bytes != entry->old.bytes || entry->fresh.mask != entry->old.mask) {
            bytes += entry->fresh.bytes + (entry->old.bytes ? 0 : index_bytes);
            aligned_chunks += entry->fresh.bytes >= dataset->file->alignment_threshold_bytes;
        }
    file_reserve(dataset->file, bytes, aligned_chunks, failure);
    commit->prefill_bytes = 0;
}

/* Collective. HDF5 may flush its metadata, with barriers, inside any of these calls, so none is left out. */
static bool place_chunks(struct commit *commit, size_t count, struct failure *failure)
{
    const struct dataset *dataset = commit->write->dataset;
    uint64_t hash = 0;

    for (struct commit_entry *entry = commit->entries; entry < commit->entries + count; entry++) {
        storage_place(dataset, entry->chunk, &entry->old, &entry->fresh, failure);
        hash = hash_mix(hash, entry->fresh.offset);
    }
    return team_agree_on_same(
        &dataset->file->team, hash,
        "HDF5 chose different places for the chunks on different ranks, so they have not all "
        "made the same calls on this file",
        failure);
}

/* For the report. Each chunk is remembered by one rank. If memory is short the count is only too low. */
static void count_rewrites(const struct commit *commit, size_t count)
{
    const struct dataset *dataset = commit->write->dataset;
    struct file *file = dataset->file;
    struct failure ignored = {0};

    for (size_t i = 0; i < count; i++) {
        uint64_t corner[MAX_DIMENSIONS];
        grid_corner(&dataset->grid, commit->entries[i].chunk, corner);
        const uint64_t key = grid_hash(&dataset->grid, dataset->address, corner);
        if (key % (uint64_t)file->team.size != (uint64_t)file->team.rank)
            continue;
        if (map_get(&file->stored_chunks, key))
            dataset->tally->chunks_rewritten += commit->entries[i].old.bytes > 0;
        else
            map_add(&file->stored_chunks, key, file, &ignored);
    }
}

bool commit_round(struct commit *commit, struct round *round, struct failure *failure)
{
    const struct file *file = commit->write->dataset->file;
    const size_t count = share_sizes(commit, round, failure);

    if (!commit->space_is_reserved)
        reserve_space(commit, count, failure);
    if (!team_agree(&file->team, failure) || !place_chunks(commit, count, failure))
        return false;
    for (size_t i = 0; i < round->count; i++)
        round->records[i].fresh.offset = own_entries(commit)[i].fresh.offset;
    if (file->settings.report.wanted)
        count_rewrites(commit, count);
    return true;
}
