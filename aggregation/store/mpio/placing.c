#include "aggregation/store/mpio/placing.h"

#include "aggregation/store/mpio/stand_in.h"
#include "aggregation/store/quirks/prefill.h"

#include <stdlib.h>

/* A round's votes, of which the maximum is taken. Each chunk adds two, which all but its owner leave 0. */
enum { FAILED, NOT_FILE_ROOM, NOT_STAND_IN_BYTES, FIRST_CHUNK };
enum { FRESH_BYTES, MASKS, VOTES_PER_CHUNK };

#define FOR_EACH_IN_ROUND(placement, placing, round)                                   \
    for (int rank = 0; rank < (placing)->dataset->file->team.size; rank++)             \
        for (struct placements part = schedule_part((placing)->schedule, rank, round); \
             part.count-- > 0 && ((placement) = part.items++);)

struct placing *placing_begin(const struct dataset *dataset, struct schedule *schedule,
                              struct failure *failure)
{
    const struct team *team = &dataset->file->team;
    const size_t chunks = smaller(schedule->chunk_count, schedule->round_chunks * (size_t)team->size);
    struct placing *placing = failure_calloc(
        failure, 1, sizeof *placing + (FIRST_CHUNK + VOTES_PER_CHUNK * chunks) * sizeof *placing->votes);
    struct io_range *ranges = failure_calloc(failure, schedule->round_chunks, sizeof *ranges);
    uint64_t lost = chunk_index_prepare(dataset, failure);

    if (team_agree_on_max(team, &lost, 1, failure) && placing) {
        *placing = (struct placing){dataset, schedule, (enum lost_track)lost, .ranges = ranges};
        return placing;
    }
    free(ranges);
    free(placing);
    return NULL;
}

void placing_find(struct placing *placing, struct failure *failure)
{
    chunk_index_find(placing->dataset, placing->lost, placing->schedule, failure);
    if (!placing->schedule->space_is_reserved)
        placing->prefill_bytes = prefill_for_placing(placing->dataset, failure);
}

bool placing_end(struct placing *placing)
{
    const bool damaged = placing->damaged;

    free(placing->ranges);
    free(placing);
    return !damaged;
}

/* How much the round's chunks may take before this rank has to set more aside. */
static uint64_t file_room_bytes(const struct placing *placing, size_t chunks)
{
    const struct mpio_store *store = mpio_store_of(placing->dataset->file);

    if (placing->schedule->space_is_reserved)
        return UINT64_MAX;
    const uint64_t room = reservation_room_bytes(&store->reservation, mpio_store_end(store));
    return room - smaller(room, placing->prefill_bytes + chunks * (store->alignment_bytes - 1));
}

/* Collective, and agrees. Gives all ranks each owner's size and masks, and the least room of any rank. */
static bool share_round(struct placing *placing, size_t round, struct failure *failure)
{
    const struct team *team = &placing->dataset->file->team;
    uint64_t *const first = placing->votes + FIRST_CHUNK;
    uint64_t *vote = first;
    struct placement *placement;

    FOR_EACH_IN_ROUND (placement, placing, round) {
        vote[FRESH_BYTES] = rank == team->rank ? placement->fresh.bytes : 0;
        vote[MASKS] = rank == team->rank ? (uint64_t)placement->old.mask << 32 | placement->fresh.mask : 0;
        vote += VOTES_PER_CHUNK;
    }
    placing->votes[NOT_FILE_ROOM] = ~file_room_bytes(placing, (size_t)(vote - first) / VOTES_PER_CHUNK);
    placing->votes[NOT_STAND_IN_BYTES] = ~(uint64_t)stand_in_bytes();
    if (!team_agree_on_many(team, placing->votes, (size_t)(vote - placing->votes), failure))
        return false;

    vote = first;
    FOR_EACH_IN_ROUND (placement, placing, round) {
        placement->fresh = (struct extent){0, (uint32_t)vote[FRESH_BYTES], (uint32_t)vote[MASKS]};
        placement->old.mask = (uint32_t)(vote[MASKS] >> 32);
        vote += VOTES_PER_CHUNK;
    }
    return true;
}

/*
 * Collective, and agrees, but without a message if every rank has said that it has the room.
 * Assumes that no freed space is reused. A chunk that keeps its size and mask stays where it is.
 */
static bool make_room(struct placing *placing, size_t round, struct failure *failure)
{
    const struct file *file = placing->dataset->file;
    struct mpio_store *store = mpio_store_of(file);
    const uint64_t index_bytes = chunk_index_entry_bytes(placing->dataset);
    const struct placement *placement;
    uint64_t bytes = 0;
    uint64_t unasked_bytes = placing->prefill_bytes;
    uint64_t largest_bytes = 0;

    placing->prefill_bytes = 0;
    FOR_EACH_IN_ROUND (placement, placing, round) {
        const struct extent *fresh = &placement->fresh;
        largest_bytes = larger(largest_bytes, fresh->bytes);
        if (fresh->bytes != placement->old.bytes || fresh->mask != placement->old.mask) {
            bytes += fresh->bytes + (placement->old.bytes ? 0 : index_bytes);
            unasked_bytes += mpio_store_padding_bytes(store, fresh->bytes);
        }
    }
    if (bytes <= ~placing->votes[NOT_FILE_ROOM] && largest_bytes <= ~placing->votes[NOT_STAND_IN_BYTES])
        return true;

    stand_in_reserve(largest_bytes, failure);
    if (!placing->schedule->space_is_reserved)
        reservation_extend(&store->reservation, mpio_store_end(store), bytes + unasked_bytes, failure);
    return team_agree(&file->team, failure);
}

/* Collective. HDF5 may flush its metadata, with barriers, inside any of these calls, so none is left out. */
static bool place_chunks(struct placing *placing, size_t round, struct failure *failure)
{
    const struct dataset *dataset = placing->dataset;
    struct placement *placement;
    uint64_t hash = 0;

    FOR_EACH_IN_ROUND (placement, placing, round) {
        chunk_index_place(dataset, placement, failure);
        hash = hash_mix(hash, placement->fresh.offset);
    }
    if (team_agree_on_same(&dataset->file->team, hash,
                           "HDF5 chose different places for the chunks on different ranks, so they have not "
                           "all made the same calls on this file",
                           failure))
        return true;
    chunk_index_note(dataset->file, dataset->address, STORE_CHANGED);
    placing->damaged = true;
    return false;
}

bool placing_run(struct placing *placing, size_t round, struct failure *failure)
{
    return share_round(placing, round, failure) && make_room(placing, round, failure) &&
           place_chunks(placing, round, failure);
}
