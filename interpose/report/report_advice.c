#include "interpose/report/report_advice.h"

#include "support/numbers.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum {
    /* Below this, a chunk's index entry and commit cost about as much as filtering it. */
    SMALL_CHUNK_BYTES = 8192,
    /* A dataset of fewer chunks is small as a whole, and larger ones would gain it nothing. */
    MANY_CHUNKS = 32,
    /* Three digits and a half, which is more than most models can vouch for. */
    SUGGESTED_BITS = 12,
};

/* From here on, the cure would save at least half of the filtering time. */
#define MIN_STORES_PER_CHUNK 2.0
/* The busiest rank takes half as long again as it would in a fair split. */
#define MIN_IMBALANCE 1.5
/* Filtering less than this takes too little time to be worth a change. */
#define MIN_FILTERED_BYTES (4 * MIB)
#define MIN_USEFUL_SAVING 0.05
/* Chunks of the usual 1 MiB would be at least twice as many. */
#define DIVISIBLE_CHUNK_BYTES (2 * MIB)
/* The size above which COMPRESS splits a chunk. */
#define LARGE_CHUNK_BYTES (8 * MIB)
/* A quarter of what one core does with our own deflate, or less. */
#define SLOW_BYTES_PER_SECOND 25e6

#define TRY_RULE "try this line in a file for --rules:"

__attribute__((format(printf, 2, 3))) static bool say(struct report_advice *advice, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(advice->text, sizeof advice->text, format, arguments);
    va_end(arguments);
    return true;
}

/* The pattern is put in front later. */
static bool prescribe(struct report_advice *advice, const char *words)
{
    snprintf(advice->rule, sizeof advice->rule, "%s", words);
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
    bool deferred = summary->circumstances.defer || figures->sum.deferred_writes > 0;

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
           say(advice, "chunks of %" PRIu64 " bytes are too small: " TRY_RULE, figures->sum.chunk_bytes) &&
           prescribe(advice, "chunk=1M");
}

static bool is_imbalanced(const struct report_summary *summary, const struct report_figures *figures)
{
    return report_imbalance(figures, summary->ranks) >= MIN_IMBALANCE &&
           saturating_product(figures->most_chunks_filtered, figures->sum.chunk_bytes) >= MIN_FILTERED_BYTES;
}

static bool has_few_chunks_in_a_write(const struct report_summary *summary,
                                      const struct report_figures *figures)
{
    return figures->sum.tally.chunks_filtered < figures->most_routed_writes * (uint64_t)summary->ranks;
}

#define IMBALANCE "one rank filtered %.1f times its share: "

/* Whoever owns them, chunks that are fewer than the ranks leave some idle. So that cause comes first. */
static bool imbalance(const struct report_summary *summary, const struct report_figures *figures,
                      struct report_advice *advice)
{
    const double factor = report_imbalance(figures, summary->ranks);
    const bool few = has_few_chunks_in_a_write(summary, figures);

    if (!is_imbalanced(summary, figures))
        return false;
    if (few && figures->sum.chunk_bytes >= DIVISIBLE_CHUNK_BYTES)
        return say(advice, IMBALANCE "a chunk has %s, and ranks cannot share the filtering of one: " TRY_RULE,
                   factor, report_bytes_cell((double)figures->sum.chunk_bytes, "").text) &&
               prescribe(advice, "chunk=1M");
    if (figures->sum.deferred_writes > 0)
        return say(advice,
                   IMBALANCE "it wrote more than the others, and a deferred write filters its whole chunks "
                             "itself: %s",
                   factor,
                   summary->circumstances.defer ? "if the writes are collective, try H5SLUICE_DEFER=0"
                                                : "give the writers more cores");
    if (few)
        return say(advice,
                   IMBALANCE "a write has too few chunks to share out: write more in each call, or if "
                             "the ranks take turns, try H5SLUICE_DEFER=1",
                   factor);
    return say(advice, IMBALANCE "%s", factor,
               summary->circumstances.writers_own
                   ? "try H5SLUICE_OWNER=balanced"
                   : "a write has too few chunks to share out evenly: write more in each call");
}

static bool large_chunks(const struct report_summary *summary, const struct report_figures *figures,
                         struct report_advice *advice)
{
    return figures->sum.chunk_bytes > LARGE_CHUNK_BYTES && figures->sum.tally.chunks_filtered > 0 &&
           !(is_imbalanced(summary, figures) && has_few_chunks_in_a_write(summary, figures)) &&
           say(advice, "a chunk has %s, which one rank must filter, and any read unfilter: " TRY_RULE,
               report_bytes_cell((double)figures->sum.chunk_bytes, "").text) &&
           prescribe(advice, "chunk=1M");
}

#define INCOMPRESSIBLE "the filters saved less than %.0f%%"

static bool incompressible(const struct report_summary *summary, const struct report_figures *figures,
                           struct report_advice *advice)
{
    const struct tally *tally = &figures->sum.tally;
    const struct report_storage *storage = &figures->sum.storage;
    const uint64_t raw_bytes = saturating_product(tally->chunks_owned, figures->sum.chunk_bytes);
    const double percent = 100 * MIN_USEFUL_SAVING;

    (void)summary;
    if (raw_bytes < MIN_FILTERED_BYTES ||
        (double)tally->bytes_out <= (1 - MIN_USEFUL_SAVING) * (double)raw_bytes)
        return false;
    if (storage->holds_floats && !strstr(storage->pipeline, "shuffle"))
        return say(advice, INCOMPRESSIBLE ", and numbers need shuffle first: " TRY_RULE, percent) &&
               prescribe(advice, "compress=" REPORT_SAMPLE_PIPELINE);
    if (!storage->holds_floats || storage->keep_bits > 0)
        return say(advice, INCOMPRESSIBLE ", which is not worth their time: " TRY_RULE, percent) &&
               prescribe(advice, "compress=none");
    snprintf(advice->rule, sizeof advice->rule, "keep_bits=%d", SUGGESTED_BITS);
    return say(advice, INCOMPRESSIBLE ": if all but 3 digits are noise that may be lost, " TRY_RULE, percent);
}

static bool slow_filter(const struct report_summary *summary, const struct report_figures *figures,
                        struct report_advice *advice)
{
    const struct tally *tally = &figures->sum.tally;
    const double raw_bytes = (double)saturating_product(tally->chunks_filtered, figures->sum.chunk_bytes);

    (void)summary;
    return figures->sum.storage.filtered_by_hdf5 && raw_bytes >= MIN_FILTERED_BYTES &&
           raw_bytes < SLOW_BYTES_PER_SECOND * tally->seconds[STEP_FILTER] &&
           say(advice, "HDF5 runs these filters, on one thread and at %s: " TRY_RULE,
               report_bytes_cell(raw_bytes / tally->seconds[STEP_FILTER], "/s").text) &&
           prescribe(advice, "compress=" REPORT_SAMPLE_PIPELINE);
}

static bool uncompressed(const struct report_summary *summary, const struct report_figures *figures,
                         struct report_advice *advice)
{
    const bool is_small = figures->sum.storage.max_bytes < summary->circumstances.compress_min_bytes;

    return report_saving(figures) >= MIN_USEFUL_SAVING &&
           say(advice, "compression would save about %.0f%% of its %s: try --compress %s%s",
               100 * report_saving(figures), report_bytes_cell((double)figures->sum.forwarded_bytes, "").text,
               REPORT_SAMPLE_PIPELINE, is_small ? " --compress-min-bytes " REPORT_MIN_SAMPLED_TEXT : "");
}

static bool independent(const struct report_summary *summary, const struct report_figures *figures,
                        struct report_advice *advice)
{
    (void)summary;
    return forwarded_as(figures, "independent") &&
           say(advice, "HDF5 refuses independent writes to a filtered dataset: try H5SLUICE_DEFER=1");
}

static const struct {
    const char *name;
    bool (*applies)(const struct report_summary *summary, const struct report_figures *figures,
                    struct report_advice *advice);
} kinds[] = {
    {"independent", independent},   {"uncompressed", uncompressed},     {"rewritten", rewritten},
    {"small-chunks", small_chunks}, {"imbalance", imbalance},           {"large-chunks", large_chunks},
    {"slow-filter", slow_filter},   {"incompressible", incompressible},
};
const size_t report_advice_kinds = COUNT_OF(kinds);

/* Appends a pattern that matches `name`. What a rules file cannot hold becomes a wildcard. */
static char *put_pattern(char *out, const char *name, bool keeps_stars)
{
    const char *full = out + REPORT_PATTERN_BYTES - sizeof "\\UTF8*";

    while (*name && out < full) {
        const size_t length = *name == '"' ? 0 : text_printable_bytes(name);
        if (strchr(keeps_stars ? "?[\\:" : "*?[\\:", *name))
            *out++ = '\\';
        out = length ? mempcpy(out, name, length) : stpcpy(out, "?");
        name += larger(length, 1);
    }
    return stpcpy(out, *name ? "*" : "");
}

static bool is_plain(const char *pattern)
{
    for (; *pattern; pattern++)
        if (strchr(" #'=", *pattern) || (unsigned char)*pattern >= 0x80)
            return false;
    return true;
}

/* A dataset without a name can be reached only with all the others of its file. */
static void complete_rule(struct report_advice *advice, const struct report_summary *summary,
                          const char *path)
{
    char pattern[2 * REPORT_PATTERN_BYTES], words[REPORT_WORDS_BYTES];
    char *end = stpcpy(put_pattern(pattern, basename(summary->file_name), summary->is_pattern), ":");

    put_pattern(end, *path == '/' ? path : "*", *path != '/');
    const char *quote = is_plain(pattern) ? "" : "\"";
    snprintf(words, sizeof words, "%.*s", (int)sizeof words - 1, advice->rule);
    snprintf(advice->rule, sizeof advice->rule, "%s%s%s %s", quote, pattern, quote, words);
}

bool report_advise(struct report_advice *advice, size_t kind, const struct report_summary *summary,
                   const struct report_row *row)
{
    advice->kind = kinds[kind].name;
    advice->rule[0] = '\0';
    if (!kinds[kind].applies(summary, row->figures, advice))
        return false;
    if (*advice->rule)
        complete_rule(advice, summary, row->path);
    return true;
}
