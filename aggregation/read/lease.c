#include "aggregation/read/lease.h"

#include "support/clock.h"

/* Long enough that comparing a chunk again takes about a tenth of a busy reader's time, or less. */
enum { LEAST_NANOSECONDS = 500000, NANOSECONDS_PER_BYTE = 2 };

/* The writer waits this fraction longer, since the clocks of two hosts may run at different rates. */
enum { MARGIN_DIVISOR = 16 };

static uint64_t length_of(const struct dataset *dataset)
{
    return LEAST_NANOSECONDS + NANOSECONDS_PER_BYTE * (uint64_t)dataset->grid.chunk_bytes;
}

bool lease_is_needed(const struct dataset *dataset)
{
    return dataset->routes_reads && !dataset->file->read_only && dataset->file->team.size > 1;
}

uint64_t lease_take(const struct dataset *dataset)
{
    return clock_nanoseconds() + length_of(dataset);
}

bool lease_trusts(const struct dataset *dataset, const struct cached_chunk *cached)
{
    return cached && cached->decoded &&
           (!lease_is_needed(dataset) || clock_nanoseconds() < cached->trust_until);
}

void lease_outwait(const struct dataset *dataset)
{
    const uint64_t end = lease_take(dataset) + length_of(dataset) / MARGIN_DIVISOR;
    const struct timespec until = {(time_t)(end / 1000000000), (long)(end % 1000000000)};

    while (lease_is_needed(dataset) && clock_nanoseconds() < end)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
