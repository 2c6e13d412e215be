#include "aggregation/write/write.h"

#include "aggregation/exchange/exchange.h"
#include "aggregation/plan/owners.h"
#include "aggregation/request/transfer_list.h"
#include "aggregation/store/mpio/commit.h"
#include "aggregation/store/mpio/output.h"
#include "aggregation/store/mpio/stand_in.h"
#include "aggregation/write/filter_step.h"
#include "support/clock.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/pool.h"

#include <inttypes.h>
#include <stdlib.h>

/* Below this, a write does not pay for finding out how many threads it could have. */
#define THREADED_WRITE_BYTES MIB

/*
 * Two rounds are under way at once. While threads filter one, the calling thread stores the one before, and
 * exchanges the next as soon as the last chunks have been begun.
 */
struct engine {
    struct write write;
    struct round rounds[2];
    struct filter_step encodes[2];
    struct exchange exchange;
    struct commit commit;
    struct output output;
    bool writes_late; /* a round is written after the next has been filtered, and not before */
    uint64_t clock;
};

static struct buffer raw[2], stored[2];

static void charge(struct engine *engine, enum step step)
{
    engine->write.dataset->tally->seconds[step] += clock_lap(&engine->clock);
}

/* Collective. Allocates what all rounds need, has the ranks agree that they can go on, and finds old chunks.
 */
static bool prepare(struct engine *engine, struct failure *failure)
{
    struct write *write = &engine->write;
    const struct schedule *schedule = &write->plan.schedule;
    struct file *file = write->dataset->file;

    if (schedule->chunk_count > (size_t)file->team.size &&
        schedule->chunk_count * write->dataset->grid.chunk_bytes >= THREADED_WRITE_BYTES)
        file_count_threads(file);

    if (!failure->failed) {
        const size_t round_chunks = schedule_part(schedule, file->team.rank, 0).count;
        write->threads = chunk_filter_threads(&write->filter, round_chunks);

        /* Ranks that write at once queue for the file's lock or the node's link, so half filter meanwhile. */
        engine->writes_late =
            write->threads == 1 && schedule->strategy == STRATEGY_MULTI_CHUNK && file->team.rank % 2;
        for (size_t i = 0; i < smaller(schedule->rounds, 2); i++) {
            engine->rounds[i].records = failure_calloc(failure, round_chunks, sizeof(struct chunk_record));
            engine->rounds[i].raw = &raw[write->threads > 1 ? i : 0];
            engine->rounds[i].stored = &stored[write->threads > 1 || engine->writes_late ? i : 0];
        }
        (void)(exchange_open(&engine->exchange, write, failure) && output_open(&engine->output, failure));
    }
    if (!commit_open(&engine->commit, failure))
        return false;
    commit_find(&engine->commit, failure);
    return true;
}

static struct round *begin_round(struct engine *engine, size_t number)
{
    const struct plan *plan = &engine->write.plan;
    const struct dataset *dataset = engine->write.dataset;
    const int rank = dataset->file->team.rank;
    const struct placements own = schedule_part(&plan->schedule, rank, number);
    struct round *round = &engine->rounds[number % 2];

    round->number = number;
    round->count = own.count;
    for (size_t i = 0; i < round->count; i++) {
        const struct claim *claim = &plan->owned[number * plan->schedule.round_chunks + i];
        round->records[i] = (struct chunk_record){.claim = claim, .placement = &own.items[i]};
        LOG(LOG_OWNER,
            "dataset=%s chunk=%" PRIu64 " owner=%d why=%s writers=%" PRIu32 " bytes=%" PRIu64 " round=%zu",
            dataset->label, claim->chunk, rank, owners_reason(claim, rank), claim->writers, claim->bytes,
            number);
    }
    return round;
}

static void count_round(struct tally *tally, const struct round *round)
{
    for (const struct chunk_record *record = round->records; record < round->records + round->count;
         record++) {
        tally->bytes_out += record->placement->fresh.bytes;
        tally->chunks_owned++;
        tally->chunks_filtered += !record->claim->prefiltered;
        tally->chunks_merged += !record->complete && record->placement->old.bytes > 0;
    }
}

/* Collective; false on every rank or on none. */
static bool commit(struct engine *engine, struct filter_step *encode, struct failure *failure)
{
    filter_step_finish(encode, failure);
    charge(engine, STEP_FILTER);

    const bool committed = commit_round(&engine->commit, encode->round->number, failure);
    charge(engine, STEP_COMMIT);
    return committed;
}

/* Collective under linked-chunk I/O. A failure is agreed on by whatever comes next. */
static void write_out(struct engine *engine, const struct round *round, struct failure *failure)
{
    output_round(&engine->output, round->number, round->stored->bytes, failure);
    count_round(engine->write.dataset->tally, round);
    charge(engine, STEP_WRITE);
}

/* Collective. */
static bool run_rounds(struct engine *engine, struct failure *failure)
{
    struct filter_step *previous = NULL;

    for (size_t number = 0; number < engine->write.plan.schedule.rounds; number++) {
        struct round *round = begin_round(engine, number);
        struct filter_step *encode = &engine->encodes[number % 2];

        exchange_round(&engine->exchange, round, failure);
        charge(engine, STEP_EXCHANGE);

        filter_step_start(encode, &engine->write, round, failure);
        if (previous && !commit(engine, previous, failure)) {
            filter_step_finish(encode, failure);
            return false;
        }
        if (previous && !engine->writes_late)
            write_out(engine, previous->round, failure);
        filter_step_join(encode, failure);
        charge(engine, STEP_FILTER);
        if (previous && engine->writes_late)
            write_out(engine, previous->round, failure);
        previous = encode;
    }
    if (!previous || !commit(engine, previous, failure))
        return false;
    write_out(engine, previous->round, failure);
    return true;
}

/* Collective. */
static bool finish(struct engine *engine, struct failure *failure)
{
    const struct dataset *dataset = engine->write.dataset;

    chunk_index_settle(dataset, engine->write.plan.schedule.chunk_count > 0, failure);
    const bool written = team_agree(&dataset->file->team, failure);
    charge(engine, STEP_WRITE);
    return written;
}

/* Collective. Whether a write that has failed left every chunk old or new, and may succeed with less memory.
 */
static bool may_try_again(const struct engine *engine, const struct failure *failure)
{
    const struct file *file = engine->write.dataset->file;
    uint64_t damaged = engine->commit.damaged || engine->output.damaged;

    return engine->write.plan.surveyed && failure_is_lack_of_memory(failure) &&
           team_agree_on_max(&file->team, &damaged, 1, &(struct failure){0}) && !damaged;
}

enum outcome { DONE, FAILED, SHORT_OF_MEMORY };

static enum outcome attempt(struct dataset *dataset, const struct pieces *pieces, struct source *source,
                            struct io_wish wish, enum strategy *strategy, struct failure *failure)
{
    struct engine engine = {.write = {.dataset = dataset, .source = source, .filter = {.dataset = dataset}},
                            .commit = {.dataset = dataset, .schedule = &engine.write.plan.schedule},
                            .output = {.dataset = dataset, .schedule = &engine.write.plan.schedule},
                            .clock = clock_nanoseconds()};

    bool done = plan_make(&engine.write.plan, dataset, pieces, wish, failure);
    if (done && engine.write.plan.schedule.chunk_count > 0) {
        done = prepare(&engine, failure);
        charge(&engine, STEP_PLAN);
        done = done && run_rounds(&engine, failure);
    }
    done = done && finish(&engine, failure);
    *strategy = engine.write.plan.schedule.strategy;
    const enum outcome outcome = done ? DONE : may_try_again(&engine, failure) ? SHORT_OF_MEMORY : FAILED;

    output_close(&engine.output);
    commit_close(&engine.commit);
    exchange_close(&engine.exchange);
    for (size_t i = 0; i < COUNT_OF(engine.rounds); i++) {
        free(engine.rounds[i].records);
        pieces_free(&engine.rounds[i].pieces);
    }
    chunk_filter_close(&engine.write.filter);
    plan_free(&engine.write.plan);
    return outcome;
}

/* Applying a piece twice does no harm, so a write that ran out of memory can start again with less. */
static bool run(struct dataset *dataset, const struct pieces *pieces, struct source *source,
                struct io_wish *wish, struct failure *failure)
{
    const struct io_wish asked = *wish;
    enum outcome outcome;

    while ((outcome = attempt(dataset, pieces, source, asked, &wish->strategy, failure)) == SHORT_OF_MEMORY &&
           file_economise(dataset->file, dataset->grid.chunk_bytes, failure)) {
        engine_release_memory();
        *failure = (struct failure){0};
    }
    return outcome == DONE;
}

bool write_pieces(struct dataset *dataset, struct pieces *pieces, struct source *source,
                  struct failure *failure)
{
    return run(dataset, pieces, source, &(struct io_wish){0}, failure);
}

bool write_collectively(struct dataset *dataset, const struct arguments *arguments, struct failure *failure)
{
    uint64_t clock = clock_nanoseconds();
    struct request request;
    struct io_wish wish = {0};

    if (request_open(&request, dataset, arguments, TO_FILE, failure))
        wish = transfer_list_wish(arguments->transfer_list);
    dataset->tally->seconds[STEP_MAP] += clock_lap(&clock);

    const bool written = run(dataset, &request.pieces, &request.source, &wish, failure);
    if (written) {
        dataset->tally->bytes_in += request.bytes;
        transfer_list_report(arguments->transfer_list, wish.strategy);
    }
    request_close(&request);
    return written;
}

void engine_release_memory(void)
{
    pool_dismiss();
    stand_in_release();
    chunk_filter_release_memory();
    exchange_release_memory();
    for (size_t i = 0; i < COUNT_OF(stored); i++) {
        buffer_free(&raw[i]);
        buffer_free(&stored[i]);
    }
}
