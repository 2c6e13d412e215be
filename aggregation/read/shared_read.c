#include "aggregation/read/shared_read.h"

#include "aggregation/read/decode_step.h"
#include "aggregation/read/read_exchange.h"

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
static uint64_t estimate_with_plan(const struct read_exchange *exchange, const struct read_votes *agreed)
{
    const struct plan *plan = &exchange->plan;
    const int rank = exchange->reading->dataset->file->team.rank;
    uint64_t chunks = 0, pieces = 0, bytes = 0;

    for (const struct claim *claim = plan->owned; claim < plan->owned + plan->owned_count; claim++) {
        chunks += !decode_step_is_spared(exchange->reading, claim->chunk);
        pieces += claim->writers;
        bytes += claim->bytes;
    }
    for (const struct delivery *delivery = plan->deliveries;
         delivery < plan->deliveries + plan->delivery_count; delivery++) {
        pieces = delivery->owner == rank ? pieces - 1 : pieces + 1;
        bytes = delivery->owner == rank ? bytes - delivery->piece->bytes : bytes + delivery->piece->bytes;
    }
    return on_threads(exchange->reading, chunks, agreed->chunk_nanoseconds) + pieces * PIECE_NANOSECONDS +
           bytes / (agreed->several_hosts ? FAR_BYTES_PER_NANOSECOND : NEAR_BYTES_PER_NANOSECOND);
}

/* Collective. Whatever fails here, such as memory for the plan, the ranks can still decode for themselves. */
static bool plan_pays(struct read_exchange *exchange, const struct read_votes *agreed)
{
    const struct reading *reading = exchange->reading;
    struct failure failure = {0};
    uint64_t nanoseconds = 0;

    for (size_t i = 0; i < reading->wanted_count && !failure.failed; i++)
        pieces_add(&exchange->orders, reading->wanted[i].piece, &failure);
    if (!plan_make(&exchange->plan, reading->dataset, &exchange->orders, (struct io_hints){0}, &failure))
        return false;
    if (!failure.failed) {
        nanoseconds = estimate_with_plan(exchange, agreed);
        read_exchange_open(exchange, &failure);
    }
    return team_agree_on_max(&reading->dataset->file->team, &nanoseconds, 1, &failure) &&
           nanoseconds < agreed->most_nanoseconds;
}

bool shared_read_try(struct reading *reading, const struct read_votes *agreed, struct failure *failure)
{
    if (agreed->most_nanoseconds < LEAST_NANOSECONDS)
        return false;

    struct read_exchange exchange = {.reading = reading};
    const bool shared = plan_pays(&exchange, agreed);
    for (size_t round = 0; shared && round < exchange.plan.schedule.rounds; round++)
        if (!read_exchange_round(&exchange, round, failure))
            break;
    read_exchange_close(&exchange);
    plan_free(&exchange.plan);
    pieces_free(&exchange.orders);
    return shared;
}
