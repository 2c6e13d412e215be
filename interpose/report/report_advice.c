#include "interpose/report/report_advice.h"

#include "support/settings/values.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

/* Below this, a chunk's index entry and placing cost about as much as filtering it. */
#define SMALL_CHUNK_BYTES (8 * KIB)
/* A file of fewer chunks is small as a whole; and chunks must grow by the second factor to be worth a rule.
 */
enum { MANY_CHUNKS = 32, MIN_CHUNK_GROWTH = 8 };
/* From here on, the cure would save at least half of the filtering time. */
#define MIN_STORES_PER_CHUNK 2.0
/* The busiest rank takes half as long again as it would in a fair split. */
#define MIN_IMBALANCE 1.5
/* Filtering less than this takes too little time to be worth a change. */
#define MIN_FILTERED_BYTES (4 * MIB)
/* Compression costs time. Shuffle saves time, so it need only beat the samples' error. */
#define MIN_USEFUL_SAVING 0.05
#define MIN_SHUFFLE_SAVING 0.03
/* Chunks of the usual 1 MiB would be at least twice as many. */
#define DIVISIBLE_CHUNK_BYTES (2 * MIB)
#define LARGE_CHUNK_BYTES (8 * MIB)
/* A quarter of what one core does with our own deflate, or less. */
#define SLOW_BYTES_PER_SECOND 25e6

#define TRY_RULE "try this line in a file for --rules:"
#define DEFER "H5SLUICE_DEFER=1"
#define COMPRESS "H5SLUICE_COMPRESS=" REPORT_SAMPLE_PIPELINE

/* The dataset that is being judged. */
struct subject {
    const struct report_summary *file;
    const char *path;
    const struct report_figures *figures;
    const struct report_entry *sum;
    const struct tally *tally;
    struct report_advice *advice;
};

/* These three fill in the advice, and give true. */

__attribute__((format(printf, 2, 3))) static bool say(const struct subject *it, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(it->advice->text, sizeof it->advice->text, format, arguments);
    va_end(arguments);
    return true;
}

static bool set(const struct subject *it, const char *settings)
{
    it->advice->settings = settings;
    return true;
}

/* The next run's files may have other numbers. But so may the restart files, which must not be rounded. */
static bool rule(const struct subject *it, const char *key, const char *value)
{
    const struct report_head *head = &it->file->head;
    const unsigned wildcards = (head->is_pattern ? NAME_PATTERN_STARS : 0) |
                               (strcmp(key, "keep_bits") == 0 ? 0 : NAME_PATTERN_NUMBERS);

    snprintf(it->advice->rule, sizeof it->advice->rule, "%s %s=%s",
             name_pattern_for(head->is_temporary ? NULL : it->file->file_name, wildcards, it->path).text, key,
             value);
    return true;
}

static uint64_t distinct_chunks(const struct tally *tally)
{
    return tally->chunks_owned - smaller(tally->chunks_rewritten, tally->chunks_owned);
}

static bool independent(const struct subject *it)
{
    return it->sum->forwarded_writes > 0 && strcmp(it->sum->forward_reason, "independent") == 0 &&
           say(it, "HDF5 refuses independent writes to a filtered dataset: try " DEFER) && set(it, DEFER);
}

/* What COMPRESS has passed over for another reason than its size, it would pass over again. */
static bool uncompressed(const struct subject *it)
{
    const bool is_small = it->sum->storage.max_bytes < it->file->head.compress_min_bytes;

    return !*it->sum->storage.pipeline && report_saving(it->figures) >= MIN_USEFUL_SAVING &&
           (is_small || !it->file->head.compresses) &&
           say(it, "compression would save about %.0f%% of its %s: try --compress %s%s",
               100 * report_saving(it->figures), text_size((double)it->sum->forwarded_bytes, "").text,
               REPORT_SAMPLE_PIPELINE, is_small ? " --compress-min-bytes " REPORT_MIN_SAMPLED_TEXT : "") &&
           set(it, is_small ? COMPRESS " H5SLUICE_COMPRESS_MIN_BYTES=" REPORT_MIN_SAMPLED_TEXT : COMPRESS);
}

static bool unshuffled(const struct subject *it)
{
    char pipeline[sizeof "shuffle+" + REPORT_TEXT_BYTES];

    snprintf(pipeline, sizeof pipeline, "shuffle+%s", it->sum->storage.pipeline);
    return it->tally->bytes_out > 0 && report_saving(it->figures) >= MIN_SHUFFLE_SAVING &&
           values_compress(pipeline, &(struct compress_request){0}) &&
           say(it, "shuffle would make it about %.0f%% smaller: " TRY_RULE,
               100 * report_saving(it->figures)) &&
           rule(it, "compress", pipeline);
}

#define FLUSH_LESS "flush less often, or use chunks that are complete at each flush"

/*
 * Chunks that are overwritten whole are filtered each time whatever the settings, so they do not count. In a
 * serial file HDF5 merges the chunks unseen, and only the amounts tell. Edge chunks can double those.
 */
static bool rewritten(const struct subject *it)
{
    const double stores = (double)it->tally->chunks_owned / (double)larger(distinct_chunks(it->tally), 1);
    const double filtered_bytes =
        (double)saturating_product(it->tally->chunks_filtered, it->sum->chunk_bytes);
    const double excess = quotient_or_0(filtered_bytes, (double)it->tally->bytes_in);
    const bool may_defer = !it->file->head.defer && it->sum->deferred_writes == 0;

    if (it->file->head.is_serial)
        return excess >= 2 * MIN_STORES_PER_CHUNK && filtered_bytes >= MIN_FILTERED_BYTES &&
               say(it, "chunks were stored unfinished, so %.0f times the data was filtered: " FLUSH_LESS,
                   excess);
    return stores >= MIN_STORES_PER_CHUNK &&
           it->tally->chunks_merged >= divide_up(it->tally->chunks_rewritten, 2) &&
           say(it, "each chunk was rewritten as it filled, and stored %.0f times: %s", stores,
               may_defer ? "try " DEFER : FLUSH_LESS) &&
           set(it, may_defer ? DEFER : "");
}

/* A chunk larger than what arrives between two stores would be filtered over and over. */
static bool small_chunks(const struct subject *it)
{
    const struct report_head *head = &it->file->head;
    const bool accumulates = (head->is_serial || it->sum->deferred_writes > 0) &&
                             it->file->totals.call_seconds[ACTIVITY_FLUSH] == 0;
    const uint64_t batches = accumulates ? head->openings * (uint64_t)head->ranks : it->sum->routed_writes;
    const uint64_t bytes = smaller(it->tally->bytes_in / larger(batches, 1), MIB);
    char size[32];

    snprintf(size, sizeof size, bytes == MIB ? "1M" : "%" PRIu64 "K", divide_up(bytes, KIB));
    return it->sum->chunk_bytes < SMALL_CHUNK_BYTES &&
           bytes >= larger(MIN_CHUNK_GROWTH * it->sum->chunk_bytes, KIB) &&
           distinct_chunks(it->tally) >= MANY_CHUNKS * head->openings &&
           it->sum->storage.max_bytes >= MANY_CHUNKS * it->sum->chunk_bytes &&
           say(it, "chunks of %" PRIu64 " bytes are too small: " TRY_RULE, it->sum->chunk_bytes) &&
           rule(it, "chunk", size);
}

#define IMBALANCE "one rank filtered %.1f times its share: "

/* Whoever owns them, chunks that are fewer than the ranks leave some idle. So that cause comes first. */
static bool imbalance(const struct subject *it)
{
    const struct report_head *head = &it->file->head;
    const double factor = report_imbalance(it->figures, head->ranks);
    const bool few = it->tally->chunks_filtered < it->figures->most_routed_writes * (uint64_t)head->ranks;

    if (factor < MIN_IMBALANCE ||
        saturating_product(it->figures->most_chunks_filtered, it->sum->chunk_bytes) < MIN_FILTERED_BYTES)
        return false;
    if (few && it->sum->chunk_bytes >= DIVISIBLE_CHUNK_BYTES)
        return say(it, IMBALANCE "a chunk has %s, and ranks cannot share the filtering of one: " TRY_RULE,
                   factor, text_size((double)it->sum->chunk_bytes, "").text) &&
               rule(it, "chunk", "1M");
    if (it->sum->deferred_writes > 0)
        return say(it, IMBALANCE "a deferred write filters its whole chunks itself: %s", factor,
                   head->defer ? "if the writes are collective, try H5SLUICE_DEFER=0"
                               : "give the writers more cores");
    if (head->writers_own && !few)
        return say(it, IMBALANCE "try H5SLUICE_OWNER=balanced", factor) && set(it, "H5SLUICE_OWNER=balanced");
    return say(it, IMBALANCE "a write has too few chunks to share out: write more in each call", factor);
}

/* Advice on an imbalance may have this rule already. */
static bool large_chunks(const struct subject *it)
{
    return it->sum->chunk_bytes > LARGE_CHUNK_BYTES && it->tally->chunks_filtered > 0 &&
           !(imbalance(it) && *it->advice->rule) && set(it, "") &&
           say(it, "a chunk has %s, which one rank must filter, and any read unfilter: " TRY_RULE,
               text_size((double)it->sum->chunk_bytes, "").text) &&
           rule(it, "chunk", "1M");
}

static bool slow_filter(const struct subject *it)
{
    const double raw_bytes = (double)saturating_product(it->tally->chunks_filtered, it->sum->chunk_bytes);

    return it->sum->storage.filtered_by_hdf5 && raw_bytes >= MIN_FILTERED_BYTES &&
           raw_bytes < SLOW_BYTES_PER_SECOND * it->tally->seconds[STEP_FILTER] &&
           say(it, "HDF5 runs these filters, on one thread and at %s: " TRY_RULE,
               text_size(raw_bytes / it->tally->seconds[STEP_FILTER], "/s").text) &&
           rule(it, "compress", REPORT_SAMPLE_PIPELINE);
}

#define INCOMPRESSIBLE "the filters saved less than 5%%"

/* 12 bits are three digits and a half. A lossy rule that named no file would round the restart files too. */
static bool incompressible(const struct subject *it)
{
    const uint64_t raw_bytes = saturating_product(it->tally->chunks_owned, it->sum->chunk_bytes);

    if (raw_bytes < MIN_FILTERED_BYTES || report_saving(it->figures) >= MIN_SHUFFLE_SAVING ||
        (double)it->tally->bytes_out <= (1 - MIN_USEFUL_SAVING) * (double)raw_bytes)
        return false;
    if (!it->sum->storage.holds_floats || it->sum->storage.keep_bits > 0 || it->file->head.is_temporary)
        return say(it, INCOMPRESSIBLE ", which is not worth their time: " TRY_RULE) &&
               rule(it, "compress", "none");
    return say(it, INCOMPRESSIBLE ": if all but 3 digits are noise that may be lost, " TRY_RULE) &&
           rule(it, "keep_bits", "12");
}

static const struct {
    const char *name;
    bool (*applies)(const struct subject *it);
} kinds[] = {
    {"independent", independent},   {"uncompressed", uncompressed}, {"unshuffled", unshuffled},
    {"rewritten", rewritten},       {"small-chunks", small_chunks}, {"imbalance", imbalance},
    {"large-chunks", large_chunks}, {"slow-filter", slow_filter},   {"incompressible", incompressible},
};
const size_t report_advice_kinds = COUNT_OF(kinds);

bool report_advise(struct report_advice *advice, size_t kind, const struct report_summary *summary,
                   const struct report_row *row)
{
    const struct report_entry *sum = &row->figures->sum;

    *advice = (struct report_advice){.kind = kinds[kind].name, .settings = ""};
    return kinds[kind].applies(&(struct subject){summary, row->path, row->figures, sum, &sum->tally, advice});
}
