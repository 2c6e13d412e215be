#include "aggregation/read/shared_read.h"

#include "aggregation/read/decode_step.h"
#include "aggregation/read/handout.h"

/* About what a plan and a round take when they move next to nothing. */
enum { LEAST_NANOSECONDS = 15000 };

/* To send or to receive: within a host, and through a link that the ranks of a host share. */
enum { PIECE_NANOSECONDS = 500, NEAR_BYTES_PER_NANOSECOND = 8, FAR_BYTES_PER_NANOSECOND = 2 };

static uint64_t on_threads(const struct reading *reading, uint64_t chunks, uint64_t chunk_nanoseconds)
{
    return divide_up(chunks, chunk_filter_threads(&reading->filter, chunks)) * chunk_nanoseconds;
}

uint64_t shared_read_estimate(const struct reading *reading, uint64_t *chunk_nanoseconds)
{
    uint64_t chunks = 0;
    uint64_t stored_bytes = 0;

    for (const struct wanted_chunk *wanted = reading->wanted;
         wanted < reading->wanted + reading->wanted_count; wanted++)
        if (!decode_step_is_spared(reading, wanted->chunk)) {
            chunks++;
            stored_bytes += wanted->extent.bytes;
        }
    *chunk_nanoseconds = chunks > 0 ? decode_step_nanoseconds(reading->dataset, stored_bytes / chunks) : 0;
    return on_threads(reading, chunks, *chunk_nanoseconds);
}

/* What this rank would spend under the plan. An owner that serves many readers sends to them in turn. */
static uint64_t estimate_with_plan(const struct handout *handout, const struct turnout *turnout)
{
    const struct plan *plan = &handout->plan;
    const int rank = handout->reading->dataset->file->team.rank;
    uint64_t chunks = 0, pieces = 0, bytes = 0;

    for (const struct claim *claim = plan->owned; claim < plan->owned + plan->owned_count; claim++) {
        chunks += !decode_step_is_spared(handout->reading, claim->chunk);
        pieces += claim->writers;
        bytes += claim->bytes;
    }
    for (const struct route *route = plan->routes; route < plan->routes + plan->route_count; route++) {
        pieces = route->owner == rank ? pieces - 1 : pieces + 1;
        bytes = route->owner == rank ? bytes - route->piece->bytes : bytes + route->piece->bytes;
    }
    return on_threads(handout->reading, chunks, turnout->chunk_nanoseconds) + pieces * PIECE_NANOSECONDS +
           bytes / (turnout->several_hosts ? FAR_BYTES_PER_NANOSECOND : NEAR_BYTES_PER_NANOSECOND);
}

/* Collective. Whatever fails here, such as memory for the plan, the ranks can still decode for themselves. */
static bool plan_pays(struct handout *handout, const struct turnout *turnout)
{
    const struct reading *reading = handout->reading;
    struct failure failure = {0};
    uint64_t nanoseconds = 0;

    for (size_t i = 0; i < reading->wanted_count && !failure.failed; i++)
        pieces_add(&handout->orders, reading->wanted[i].piece, &failure);
    if (!plan_make(&handout->plan, reading->dataset, &handout->orders, (struct io_wish){0}, &failure))
        return false;
    if (!failure.failed) {
        nanoseconds = estimate_with_plan(handout, turnout);
        handout_open(handout, &failure);
    }
    return team_agree_on_max(&reading->dataset->file->team, &nanoseconds, 1, &failure) &&
           nanoseconds < turnout->most_nanoseconds;
}

bool shared_read_try(struct reading *reading, const struct turnout *turnout, struct failure *failure)
{
    if (turnout->most_nanoseconds < LEAST_NANOSECONDS)
        return false;

    struct handout handout = {.reading = reading};
    const bool shared = plan_pays(&handout, turnout);
    for (size_t round = 0; shared && round < handout.plan.schedule.rounds; round++)
        if (!handout_round(&handout, round, failure))
            break;
    handout_close(&handout);
    plan_free(&handout.plan);
    pieces_free(&handout.orders);
    return shared;
}
