#include "aggregation/deferred/transaction.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "aggregation/deferred/journal/undo_log.h"
#include "aggregation/store/store.h"
#include "support/loader.h"

#include <execinfo.h>
#include <string.h>

/* A write that cannot be undone is still made: it would not have been undone on HDF5 alone either. */
static void save(struct file *file, uint64_t offset, uint64_t bytes)
{
    struct buffer *buffer = &file->engine->undo;
    const uint64_t end = smaller(offset + bytes, file->journal->protected_bytes);
    struct failure failure = {0};

    for (; offset < end && !failure.failed; offset += LOG_RECORD_BYTES) {
        const size_t part_bytes = smaller(end - offset, LOG_RECORD_BYTES);
        if (!buffer_reserve(buffer, sizeof(struct log_record) + part_bytes, 0, &failure))
            return;
        struct log_record *record = (void *)buffer->bytes;
        *record = (struct log_record){.offset = offset,
                                      .bytes = file->store->read_bytes(file, offset, record + 1, part_bytes)};
        if (record->bytes > 0)
            undo_log_add(file->journal, record, &failure);
    }
}

void transaction_begin(struct file *file)
{
    if (!*file->journal->folder.path || file->journal->protected_bytes > 0)
        return;
    file->journal->protected_bytes = file->store->bounds(file).end;
    file->before_overwrite = save;
}

static struct fingerprint read_fingerprint(const struct file *file)
{
    const uint64_t offset = file->journal->state.superblock_offset;
    unsigned char superblock[SUPERBLOCK_BYTES] = {0};

    file->store->read_bytes(file, offset, superblock, sizeof superblock);
    return journal_state_fingerprint(superblock, offset);
}

/* See journal_state_fits(). */
static bool keep_byte_past(const struct file *file, uint64_t end, struct failure *failure)
{
    unsigned char byte = 0;

    return end == 0 || file->store->read_bytes(file, end, &byte, 1) == 1 ||
           file->store->write_bytes(file, end, &byte, 1, failure);
}

bool transaction_store_state(struct file *file, struct journal_state *state, struct failure *failure)
{
    const struct fingerprint now = read_fingerprint(file);

    for (size_t i = 0; i < COUNT_OF(state->superblocks); i++)
        state->superblocks[i] = now.hash;
    return keep_byte_past(file, now.end, failure) && journal_state_write(file->journal, state, failure);
}

/* HDF5 writes it on one rank, while the others wait. */
static void before_superblock(struct file *file, const void *data, uint64_t bytes)
{
    struct journal *journal = file->journal;
    unsigned char superblock[SUPERBLOCK_BYTES] = {0};
    struct failure failure = {0};
    struct journal_state state;

    memcpy(superblock, data, smaller(bytes, sizeof superblock));
    const struct fingerprint fresh = journal_state_fingerprint(superblock, journal->state.superblock_offset);
    if (fresh.hash == 0 || !journal_state_reread(journal, &state, &failure))
        return;
    keep_byte_past(file, fresh.end, &failure);
    state.superblocks[1] = read_fingerprint(file).hash;
    state.superblocks[2] = fresh.hash;
    if (journal->protected_bytes == 0)
        state.superblocks[0] = fresh.hash;
    if (state.superblocks[1] != fresh.hash)
        journal_state_write(journal, &state, &failure);
}

void transaction_before_write(struct file *file, uint64_t offset, const void *data, uint64_t bytes)
{
    save(file, offset, bytes);
    if (offset == file->journal->state.superblock_offset && data)
        before_superblock(file, data, bytes);
}

/*
 * H5Literate() and its kin hold metadata while they call back. A flush then fails, and makes the next one
 * fail too. No public function tells, so this looks for HDF5 on the stack.
 */
static bool is_in_callback(void)
{
    enum { MOST_FRAMES = 256 };
    void *frames[MOST_FRAMES];
    const void *landmark;

    memcpy(&landmark, &h5.Fflush, sizeof landmark);
    const struct address_range hdf5 = loader_range(landmark);
    for (int i = backtrace(frames, MOST_FRAMES); i-- > 0;)
        if (hdf5.start <= (uintptr_t)frames[i] && (uintptr_t)frames[i] < hdf5.end)
            return true;
    return false;
}

bool transaction_checkpoint(struct file *file, hid_t location, const struct journal_state *progress,
                            struct failure *failure)
{
    struct journal *journal = file->journal;
    struct journal_state state = progress ? *progress : journal->state;

    if (!*journal->folder.path || journal->broken)
        return team_agree(&file->team, failure);

    /* A flush alone need not save what lies past the end that the stored superblock gives. */
    enum { POSTPONED, STORED_END, VOTES };
    uint64_t votes[VOTES] = {!journal->program_flushes && is_in_callback(),
                             journal->protected_bytes == 0 ? read_fingerprint(file).end : 0};
    const bool agreed = team_agree_on_max(&file->team, votes, VOTES, failure);
    transaction_begin(file);
    if (agreed && votes[STORED_END] > 0)
        journal->protected_bytes = votes[STORED_END];
    journal->postponed = agreed && votes[POSTPONED];
    if (journal->postponed) {
        state.epoch = journal->state.epoch;
        journal->state = state;
        return true;
    }
    journal->flushing = true;
    real_hdf5_check(h5.Fflush(location, H5F_SCOPE_LOCAL), "flushing the file", failure);
    journal->flushing = false;

    state.epoch = transaction_next_epoch(journal); /* `progress` may date from before other checkpoints */
    if (team_agree(&file->team, failure) && file->team.rank == 0)
        transaction_store_state(file, &state, failure);
    journal->unflushed = !team_agree(&file->team, failure);
    if (journal->unflushed)
        return false;
    journal->state = state;
    journal->protected_bytes = 0;
    file->before_overwrite = NULL;
    journal->checkpoint_end = file->store->bounds(file).end;
    journal_files_remove(journal, JOURNAL_UNDO);
    journal_files_remove(journal, JOURNAL_REDO);
    return true;
}
