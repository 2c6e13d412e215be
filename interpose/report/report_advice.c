#include "interpose/report/report_advice.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
    /* Below this, a chunk's index entry and commit cost about as much as filtering it. */
    SMALL_CHUNK_BYTES = 8192,
    /* A dataset of fewer chunks is small as a whole, and larger ones would gain it nothing. */
    MANY_CHUNKS = 32,
};

/* From here on, the cure would save at least half of the filtering time. */
#define MIN_STORES_PER_CHUNK 2.0
/* The busiest rank takes half as long again as it would in a fair split. */
#define MIN_IMBALANCE 1.5
/* Filtering less than this takes too little time to be worth a change. */
#define MIN_FILTERED_BYTES (4 * MIB)
#define MIN_USEFUL_SAVING 0.05

__attribute__((format(printf, 2, 3))) static bool say(struct report_advice *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice->text, sizeof advice->text, format, arguments);
    va_end(arguments);
    return true;
}

static uint64_t distinct_chunks(const struct tally *tally)
{
    return tally->chunks_owned - smaller(tally->chunks_rewritten, tally->chunks_owned);
}

static bool forwarded_as(const struct report_figures *figures, const char *reason)
{
    return figures->sum.forwarded_writes > 0 && strcmp(figures->sum.forward_reason, reason) == 0;
}

/* Chunks that are overwritten whole are filtered each time whatever the settings, so they do not count. */
static bool rewritten(const struct report_summary *summary, const struct report_figures *figures,
                      struct report_advice *advice)
{
    const struct tally *tally = &figures->sum.tally;
    double stores = (double)tally->chunks_owned / (double)larger(distinct_chunks(tally), 1);
    bool deferred = summary->settings->defer || figures->sum.deferred_writes > 0;

    return stores >= MIN_STORES_PER_CHUNK && tally->chunks_merged >= divide_up(tally->chunks_rewritten, 2) &&
           say(advice, "each chunk was rewritten as it filled, and stored %.0f times: %s", stores,
               deferred ? "flush less often, or use chunks that are complete at each flush"
                        : "try H5SLUICE_DEFER=1");
}

static bool small_chunks(const struct report_summary *summary, const struct report_figures *figures,
                         struct report_advice *advice)
{
    (void)summary;
    return figures->sum.chunk_bytes > 0 && figures->sum.chunk_bytes < SMALL_CHUNK_BYTES &&
           distinct_chunks(&figures->sum.tally) >= MANY_CHUNKS &&
           say(advice, "chunks of %" PRIu64 " bytes are too small: aim for about 1 MiB",
               figures->sum.chunk_bytes);
}

static const char *cure_for_imbalance(const struct report_summary *summary,
                                      const struct report_figures *figures)
{
    if (figures->sum.deferred_writes > 0)
        return "a deferred write filters its whole chunks itself, so let more ranks write, or give the "
               "writers more cores";
    if (summary->settings->owner == OWNER_WRITER)
        return "try H5SLUICE_OWNER=balanced";
    return "a write has too few chunks to share out, so use smaller chunks or larger writes";
}

static bool imbalance(const struct report_summary *summary, const struct report_figures *figures,
                      struct report_advice *advice)
{
    double factor = report_imbalance(figures, summary->ranks);
    return factor >= MIN_IMBALANCE &&
           saturating_product(figures->most_chunks_filtered, figures->sum.chunk_bytes) >=
               MIN_FILTERED_BYTES &&
           say(advice, "one rank filtered %.1f times its share: %s", factor,
               cure_for_imbalance(summary, figures));
}

static bool incompressible(const struct report_summary *summary, const struct report_figures *figures,
                           struct report_advice *advice)
{
    const struct tally *tally = &figures->sum.tally;
    uint64_t raw_bytes = saturating_product(tally->chunks_owned, figures->sum.chunk_bytes);

    (void)summary;
    return raw_bytes >= MIN_FILTERED_BYTES &&
           (double)tally->bytes_out > (1 - MIN_USEFUL_SAVING) * (double)raw_bytes &&
           say(advice,
               "the filters saved less than %.0f%%: put shuffle first, round off digits that are noise, "
               "or do not compress this dataset",
               100 * MIN_USEFUL_SAVING);
}

static bool independent(const struct report_summary *summary, const struct report_figures *figures,
                        struct report_advice *advice)
{
    (void)summary;
    return forwarded_as(figures, "independent") &&
           say(advice, "HDF5 refuses independent writes to a filtered dataset: try H5SLUICE_DEFER=1");
}

const struct report_rule report_rules[] = {
    {"independent", independent}, {"rewritten", rewritten},           {"small-chunks", small_chunks},
    {"imbalance", imbalance},     {"incompressible", incompressible},
};
const size_t report_rule_count = COUNT_OF(report_rules);
