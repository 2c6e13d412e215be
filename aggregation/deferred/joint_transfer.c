#include "aggregation/deferred/joint_transfer.h"

#include "aggregation/deferred/background/background_queue.h"
#include "aggregation/deferred/background/background_write.h"
#include "aggregation/deferred/transaction.h"
#include "aggregation/request/transfer_list.h"
#include "aggregation/write/write.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

/* A smaller write is not worth the checkpoint that has to follow it. */
#define LEAST_THROUGH_BYTES MIB

/* With more ranks, a commit costs less than every reader's look into every writer's journal. */
enum { MOST_RANKS_TO_SCAN = 16 };

/* A value and its complement are both the maximum only if every rank has the same. */
enum { FILE_HASH, NOT_FILE_HASH, ADDRESS, NOT_ADDRESS, DEFERS, COMMIT_IS_DUE, OWN_BYTES, VOTES };

/* In the place of OWN_BYTES, from a rank whose write must be deferred, and from one that has lost a write. */
#define NEVER_THROUGH (INT64_MAX - 1)
#define HAS_LOSS INT64_MAX

static bool is_unanimous(const uint64_t *pair)
{
    return pair[0] == INT64_MAX - pair[1];
}

static void warn_of_absence(const struct file *file, enum meeting_kind kind)
{
    log_warning("%s: not every rank came to a collective %s within H5SLUICE_WAIT, so %s; raise that if ranks "
                "were only late, or set it to 0 if they are not meant to come",
                text_word(file->name).text, kind == MEETING_READ ? "read" : "write",
                kind == MEETING_READ ? "it may miss what they were about to write"
                                     : "it may take effect before what they were about to write");
}

static struct joint_decision meet(struct file *file, hid_t location, enum meeting_kind kind, uint64_t *votes,
                                  const struct commit_listener *listener)
{
    votes[FILE_HASH] = file->journal->identity & INT64_MAX;
    votes[NOT_FILE_HASH] = INT64_MAX - votes[FILE_HASH];
    votes[NOT_ADDRESS] = INT64_MAX - votes[ADDRESS];
    const enum meeting_outcome outcome =
        meeting_attend(file->journal->meeting, kind,
                       (struct meeting_wait){.longest = file->settings.wait_nanoseconds}, votes, VOTES);
    if (outcome == MEETING_FIRST_TIMEOUT)
        warn_of_absence(file, kind);
    if (outcome != MEETING_HELD)
        return (struct joint_decision){.none_defers = file->settings.wait_nanoseconds == 0};
    const bool committed = votes[COMMIT_IS_DUE] && is_unanimous(votes + FILE_HASH) &&
                           deferred_commit_early(file, location, listener);
    return (struct joint_decision){.complete = true, .committed = committed, .none_defers = !votes[DEFERS]};
}

static bool is_pending_here(const struct dataset *dataset)
{
    return map_get(&dataset->file->journal->chains, dataset->address);
}

struct joint_decision joint_transfer_meet_to_read(const struct dataset *dataset, bool defers,
                                                  const struct commit_listener *listener)
{
    uint64_t votes[VOTES] = {
        [DEFERS] = defers,
        [COMMIT_IS_DUE] =
            deferred_commit_is_due(dataset->file) ||
            (defers && dataset->file->team.size > MOST_RANKS_TO_SCAN && is_pending_here(dataset)),
    };
    return meet(dataset->file, dataset->id, MEETING_READ, votes, listener);
}

bool joint_transfer_meet_to_commit(struct file *file, hid_t location, const struct commit_listener *listener)
{
    uint64_t votes[VOTES] = {[DEFERS] = true, [COMMIT_IS_DUE] = true};
    return meet(file, location, MEETING_READ, votes, listener).committed;
}

/* Of what a chunk can come to hold. The extent is not empty. */
static uint64_t mean_chunk_bytes(const struct grid *grid)
{
    uint64_t bytes = grid->element_bytes;

    for (unsigned d = 0; d < grid->dimensions; d++)
        bytes *= grid->max_extent[d] > grid->extent[d] ? grid->chunk[d] : grid->extent[d] / grid->chunks[d];
    return bytes;
}

/* Collective. Chunks that are written a little at a time would be filtered again and again. */
static void choose_way(struct joint_decision *decision, const struct dataset *dataset,
                       const struct request *request, const struct commit_listener *listener)
{
    enum { BYTES, PIECES, PENDING, IN_FOREGROUND, SUMS };
    const struct team *team = &dataset->file->team;
    const struct pieces *pieces = &request->pieces;
    uint64_t sums[SUMS] = {request->bytes, pieces->count, is_pending_here(dataset),
                           !background_write_suits(dataset)};
    uint64_t ends[] = {0, 0};
    struct failure failure = {0};

    if (pieces->count > 0) {
        ends[0] = ~pieces->items[0].chunk;
        ends[1] = pieces->items[pieces->count - 1].chunk;
    }
    team_sum(team, sums, SUMS, &failure);
    if (!team_agree_on_max(team, ends, COUNT_OF(ends), &failure) ||
        sums[BYTES] <
            (sums[IN_FOREGROUND] ? LEAST_THROUGH_BYTES : background_write_least_bytes(dataset->file)) ||
        sums[BYTES] / smaller(sums[PIECES], ends[1] - ~ends[0] + 1) <= mean_chunk_bytes(&dataset->grid) / 2)
        return;
    decision->follows_pending = sums[PENDING];
    decision->goes_to_background = !sums[IN_FOREGROUND];
    decision->goes_through = sums[IN_FOREGROUND] &&
                             (!sums[PENDING] || deferred_commit_early(dataset->file, dataset->id, listener));
}

struct joint_decision joint_transfer_meet_to_write(const struct dataset *dataset, bool defers,
                                                   const struct request *request,
                                                   const struct commit_listener *listener)
{
    const struct file *file = dataset->file;
    const bool may_go_through = request && !dataset_is_set_to_defer(dataset) && !file->journal->broken;
    const uint64_t least_bytes =
        file->journal->background ? background_write_least_bytes(file) : LEAST_THROUGH_BYTES;

    background_queue_is_busy(file->journal);
    uint64_t votes[VOTES] = {
        [ADDRESS] = dataset->address,
        [DEFERS] = defers,
        [COMMIT_IS_DUE] = deferred_commit_is_due(file),
        [OWN_BYTES] = file->journal->loss.failed ? HAS_LOSS
                      : may_go_through           ? request->bytes
                                                 : NEVER_THROUGH,
    };
    struct joint_decision decision = meet(dataset->file, dataset->id, MEETING_WRITE, votes, listener);

    if (!decision.complete || !is_unanimous(votes + FILE_HASH))
        return decision;
    if (votes[OWN_BYTES] == HAS_LOSS)
        team_agree(&file->team, &file->journal->loss);
    else if (request && votes[OWN_BYTES] != NEVER_THROUGH && is_unanimous(votes + ADDRESS) &&
             votes[OWN_BYTES] >= least_bytes / (uint64_t)file->team.size)
        choose_way(&decision, dataset, request, listener);
    return decision;
}

void joint_transfer_part(struct joint_decision decision, const struct file *file)
{
    if (decision.complete && !decision.none_defers)
        team_wait(&file->team, NULL);
}

void joint_transfer_write(struct joint_decision decision, struct dataset *dataset, const char *path,
                          struct request *request, hid_t transfer_list,
                          const struct commit_listener *listener, struct failure *failure)
{
    struct file *file = dataset->file;

    if (decision.goes_to_background) {
        if (background_write_jointly(dataset, path, request, decision.follows_pending)) {
            transfer_list_report(transfer_list, STRATEGY_LINKED_CHUNK);
            return;
        }
        decision.goes_through = deferred_commit_early(file, dataset->id, listener);
    }
    if (decision.goes_through) {
        transaction_begin(file);
        if (write_pieces(dataset, &request->pieces, &request->source, transfer_list, failure))
            dataset->tally->bytes_in += request->bytes;
        struct failure storing = {0};
        if (!transaction_checkpoint(file, dataset->id, NULL, &storing) && !failure->failed)
            *failure = storing;
        return;
    }
    if (!failure->failed && deferred_write_request(dataset, path, request, failure))
        transfer_list_report(transfer_list, STRATEGY_LINKED_CHUNK); /* the commit is collective */
    joint_transfer_part(decision, file);
}
