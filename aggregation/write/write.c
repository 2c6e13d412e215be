#include "aggregation/write/write.h"

#include "aggregation/exchange/exchange.h"
#include "aggregation/plan/owners.h"
#include "aggregation/request/transfer_list.h"
#include "aggregation/store/store.h"
#include "aggregation/write/filter_step.h"
#include "support/clock.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>

/* Below this, a write does not pay for finding out how many threads it could have. */
#define THREADED_WRITE_BYTES MIB

/* One try at steps 2 to 6. */
struct attempt {
    struct write write;
    const struct store *store;
    struct placing *placing;
    struct exchange exchange;
    struct round rounds[2];
    bool writes_late; /* a round is written after the next has been filtered, and not before */
    uint64_t clock;
};

static void charge(struct attempt *attempt, enum step step)
{
    attempt->write.dataset->tally->seconds[step] += clock_lap(&attempt->clock);
}

/* Collective. The rest of step 2: allocates what all rounds need, agrees, and finds the old chunks. */
static bool prepare(struct attempt *attempt, struct failure *failure)
{
    struct write *write = &attempt->write;
    struct schedule *schedule = &write->plan.schedule;
    struct file *file = write->dataset->file;

    if (pipeline_can_share(write->dataset->grid.chunk_bytes) ||
        (schedule->chunk_count > (size_t)file->team.size &&
         schedule->chunk_count * write->dataset->grid.chunk_bytes >= THREADED_WRITE_BYTES))
        file_count_threads(file);

    if (!failure->failed) {
        const size_t round_chunks = schedule_part(schedule, file->team.rank, 0).count;
        write->threads = chunk_filter_plan_threads(&write->filter, round_chunks);
        engine_make_room(file->engine, &file->settings,
                         round_chunks * COPIES_PER_CHUNK * write->dataset->grid.chunk_bytes);

        /* Ranks that write at once queue for the file's lock or the node's link, so half filter meanwhile. */
        attempt->writes_late = write->threads == 1 && schedule->strategy == STRATEGY_MULTI_CHUNK &&
                               !(schedule->strategy_is_open && attempt->store->may_link) &&
                               file->team.rank % 2;
        for (size_t i = 0; i < smaller(schedule->rounds, 2); i++) {
            attempt->rounds[i].write = write;
            attempt->rounds[i].records = failure_calloc(failure, round_chunks, sizeof(struct chunk_record));
            attempt->rounds[i].raw = &file->engine->raw[write->threads > 1 ? i : 0];
            attempt->rounds[i].stored =
                &file->engine->stored[write->threads > 1 || attempt->writes_late ? i : 0];
        }
        exchange_open(&attempt->exchange, write, failure);
    }
    attempt->placing = attempt->store->begin(write->dataset, schedule, failure);
    if (attempt->placing)
        attempt->store->find(attempt->placing, failure);
    charge(attempt, STEP_PLAN);
    return attempt->placing;
}

/* Collective; false on every rank or on none. A write of nothing has no rounds. */
static bool plan(struct attempt *attempt, const struct pieces *pieces, struct io_hints hints,
                 struct failure *failure)
{
    struct write *write = &attempt->write;

    return plan_make(&write->plan, write->dataset, pieces, hints, failure) &&
           (write->plan.schedule.chunk_count == 0 || prepare(attempt, failure));
}

/* Collective. NULL after the last round. */
static struct round *exchange(struct attempt *attempt, size_t number, struct failure *failure)
{
    const struct schedule *schedule = &attempt->write.plan.schedule;
    const struct dataset *dataset = attempt->write.dataset;

    if (number == schedule->rounds)
        return NULL;
    const int rank = dataset->file->team.rank;
    const struct placements own = schedule_part(schedule, rank, number);
    struct round *round = &attempt->rounds[number % 2];

    round->number = number;
    round->count = own.count;
    for (size_t i = 0; i < round->count; i++) {
        const struct claim *claim = &attempt->write.plan.owned[number * schedule->round_chunks + i];
        round->records[i] = (struct chunk_record){.claim = claim, .placement = &own.items[i]};
        LOG(LOG_OWNER,
            "dataset=%s chunk=%" PRIu64 " owner=%d why=%s writers=%" PRIu32 " bytes=%" PRIu64 " round=%zu",
            dataset->label, claim->chunk, rank, owners_reason(claim, rank), claim->writers, claim->bytes,
            number);
    }
    exchange_round(&attempt->exchange, round, failure);
    charge(attempt, STEP_EXCHANGE);
    return round;
}

/* This step and the next two do nothing for a round that is NULL. */
static void filter(struct attempt *attempt, void (*phase)(struct round *, struct failure *),
                   struct round *round, struct failure *failure)
{
    if (round)
        phase(round, failure);
    charge(attempt, STEP_FILTER);
}

/* Collective; false on every rank or on none. */
static bool place(struct attempt *attempt, struct round *round, struct failure *failure)
{
    if (!round)
        return true;
    filter(attempt, filter_step_finish, round, failure);
    const bool placed = attempt->store->place(attempt->placing, round->number, failure);
    charge(attempt, STEP_PLACE);
    return placed;
}

/* Collective under linked-chunk I/O. A failure is agreed on by whatever comes next. */
static void write_out(struct attempt *attempt, const struct round *round, struct failure *failure)
{
    struct tally *tally = attempt->write.dataset->tally;

    if (!round)
        return;
    attempt->store->write(attempt->placing, round->number, round->stored->bytes, failure);
    for (const struct chunk_record *record = round->records; record < round->records + round->count;
         record++) {
        tally->bytes_out += record->placement->fresh.bytes;
        tally->chunks_owned++;
        tally->chunks_filtered += !record->claim->prefiltered;
        tally->chunks_merged += !record->complete && record->placement->old.bytes > 0;
    }
    charge(attempt, STEP_WRITE);
}

/* For the report. Each chunk is remembered by one rank. If memory is short the count is only too low. */
static void count_rewrites(const struct dataset *dataset, const struct schedule *schedule)
{
    struct file *file = dataset->file;
    uint64_t corner[MAX_DIMENSIONS];

    for (size_t i = 0; file->settings.report.wanted && i < schedule->chunk_count; i++) {
        grid_corner(&dataset->grid, schedule->placements[i].chunk, corner);
        const uint64_t key = grid_hash(&dataset->grid, dataset->address, corner);
        if (key % (uint64_t)file->team.size != (uint64_t)file->team.rank)
            continue;
        if (map_get(&file->stored_chunks, key))
            dataset->tally->chunks_rewritten += schedule->placements[i].old.bytes > 0;
        else
            map_add(&file->stored_chunks, key, file, NULL);
    }
}

/* Collective, and agrees. */
static bool conclude(struct attempt *attempt, struct failure *failure)
{
    const struct dataset *dataset = attempt->write.dataset;
    const struct schedule *schedule = &attempt->write.plan.schedule;

    count_rewrites(dataset, schedule);
    attempt->store->after_write(dataset, schedule->chunk_count > 0, failure);
    const bool written = team_agree(&dataset->file->team, failure);
    charge(attempt, STEP_WRITE);
    return written;
}

/*
 * Collective. One write, whose step 1 has made the pieces. Two rounds are under way at once: while threads
 * filter one, the calling thread places and writes the one before, and then joins them.
 */
static bool run_steps(struct attempt *attempt, const struct pieces *pieces, struct io_hints hints,
                      struct failure *failure)
{
    struct round *before = NULL;

    if (!plan(attempt, pieces, hints, failure)) /* 2 */
        return false;
    for (size_t number = 0; number <= attempt->write.plan.schedule.rounds; number++) {
        struct round *round = exchange(attempt, number, failure); /* 3 */
        filter(attempt, filter_step_start, round, failure);       /* 4 */
        if (!place(attempt, before, failure))                     /* 5 */
            return false;
        write_out(attempt, attempt->writes_late ? NULL : before, failure); /* 6 */
        filter(attempt, filter_step_join, round, failure);
        write_out(attempt, attempt->writes_late ? before : NULL, failure);
        before = round;
    }
    return conclude(attempt, failure);
}

static struct attempt begin_attempt(struct dataset *dataset, struct source *source)
{
    return (struct attempt){.write = {.dataset = dataset, .source = source, .filter = {.dataset = dataset}},
                            .store = store_of(dataset),
                            .clock = clock_nanoseconds()};
}

/* Collective. True if the attempt ran out of memory after it began, and left every chunk old or new. */
static bool end_attempt(struct attempt *attempt, struct failure *failure)
{
    for (size_t i = 0; i < COUNT_OF(attempt->rounds); i++)
        filter_step_finish(&attempt->rounds[i], failure);
    uint64_t damaged = attempt->placing && !attempt->store->end(attempt->placing);

    attempt->write.dataset->file->damaged |= damaged;
    exchange_close(&attempt->exchange);
    for (size_t i = 0; i < COUNT_OF(attempt->rounds); i++) {
        free(attempt->rounds[i].records);
        pieces_free(&attempt->rounds[i].pieces);
    }
    chunk_filter_close(&attempt->write.filter);
    plan_free(&attempt->write.plan);
    return attempt->write.plan.began && failure_is(failure, FAILURE_NO_MEMORY) &&
           team_agree_on_max(&attempt->write.dataset->file->team, &damaged, 1, NULL) && !damaged;
}

/* Applying a piece twice does no harm, so a write that ran out of memory can start again with less. */
bool write_pieces(struct dataset *dataset, const struct pieces *pieces, struct source *source,
                  hid_t transfer_list, struct failure *failure)
{
    const struct io_hints hints = transfer_list_hints(failure->failed ? H5P_DEFAULT : transfer_list);

    log_set_file(dataset->file->name);
    file_note_change(dataset->file);
    for (;; *failure = (struct failure){0}) {
        struct attempt attempt = begin_attempt(dataset, source);
        const bool written = run_steps(&attempt, pieces, hints, failure);

        if (written)
            transfer_list_report(transfer_list, attempt.write.plan.schedule.strategy);
        if (!end_attempt(&attempt, failure) ||
            !file_economise(dataset->file, dataset->grid.chunk_bytes, failure))
            return written;
    }
}

bool write_to_owners(struct dataset *dataset, const struct pieces *pieces, struct source *source,
                     struct round_consumer *consumer, struct failure *failure)
{
    struct attempt attempt = begin_attempt(dataset, source);
    const struct schedule *schedule = &attempt.write.plan.schedule;
    bool going = plan(&attempt, pieces, (struct io_hints){0}, failure) && schedule->chunk_count > 0;

    for (size_t number = 0; going && number < schedule->rounds; number++) {
        const struct round *round = exchange(&attempt, number, failure);
        if (!failure->failed)
            consumer->consume(consumer, &attempt.write, round, failure);
        going = team_agree(&dataset->file->team, failure);
        charge(&attempt, STEP_JOURNAL);
    }
    end_attempt(&attempt, failure);
    return going;
}

bool write_collectively(struct dataset *dataset, const struct arguments *arguments, struct failure *failure)
{
    uint64_t clock = clock_nanoseconds();
    struct request request;

    request_open(&request, dataset, arguments, TO_FILE, failure); /* 1 */
    dataset->tally->seconds[STEP_MAP] += clock_lap(&clock);
    const bool written =
        write_pieces(dataset, &request.pieces, &request.source, arguments->transfer_list, failure);
    if (written)
        dataset->tally->bytes_in += request.bytes;
    request_close(&request);
    return written;
}
