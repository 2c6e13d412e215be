#include "interpose/report/report.h"

#include "interpose/report/report_store.h"
#include "interpose/report/report_summary.h"
#include "support/log.h"
#include "support/map.h"
#include "support/numbers.h"
#include "support/text.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Messages live on the stack, so a rank without memory can still receive all that is sent to it. */
    BATCH_BYTES = 16384,
    /* A longer path is cut to fit a message. Its hash still tells it from others. */
    MAX_PATH_BYTES = 8192,
};

/* What travels for one dataset, followed by the path and its terminator. */
struct record {
    uint64_t path_hash;
    uint64_t renamed_hash; /* of the path under which it is to be given; or 0 */
    struct report_figures figures;
};

struct node {
    struct node *next;
    struct record record;
    char path[];
};

struct report {
    struct map nodes; /* by the hash of the path */
    struct node *first;
    bool incomplete;
};

struct batch {
    size_t used_bytes;
    bool last;
    bool incomplete;
    char records[BATCH_BYTES];
};

struct report *report_create(void)
{
    return calloc(1, sizeof(struct report));
}

static struct record *find_or_add(struct report *report, uint64_t path_hash, const char *path)
{
    struct node *node = map_get(&report->nodes, path_hash);
    if (node)
        return &node->record;

    const size_t path_bytes = strnlen(path, MAX_PATH_BYTES);
    node = calloc(1, sizeof *node + path_bytes + 1);
    if (!node || !map_add(&report->nodes, path_hash, node, &(struct failure){0})) {
        free(node);
        report->incomplete = true;
        return NULL;
    }
    *node = (struct node){.next = report->first, .record.path_hash = path_hash};
    memcpy(node->path, path, path_bytes);
    report->first = node;
    return &node->record;
}

static struct record *record_of(struct report *report, const char *path)
{
    return report ? find_or_add(report, hash_text(path), path) : NULL;
}

struct report_entry *report_entry(struct report *report, const char *path)
{
    struct record *record = record_of(report, path);
    return record ? &record->figures.sum : NULL;
}

void report_rename(struct report *report, const char *old_path, const char *path)
{
    struct record *old = record_of(report, old_path), *renamed = record_of(report, path);
    if (old && renamed && old != renamed)
        old->renamed_hash = renamed->path_hash;
}

static double longer(double a, double b)
{
    return a > b ? a : b;
}

/* Makes the figures of one rank out of its entry. */
static void start_figures(struct report_figures *figures)
{
    const struct tally *tally = &figures->sum.tally;
    figures->sum.forward_reason[REPORT_REASON_BYTES - 1] = '\0';
    figures->most_chunks_filtered = tally->chunks_filtered;
    for (int step = 0; step < STEPS; step++) {
        figures->most_step_seconds[step] = tally->seconds[step];
        figures->most_seconds += tally->seconds[step];
    }
}

static void add_tally(struct tally *sum, const struct tally *more)
{
    sum->bytes_in += more->bytes_in;
    sum->bytes_out += more->bytes_out;
    sum->bytes_moved += more->bytes_moved;
    sum->chunks_owned += more->chunks_owned;
    sum->chunks_filtered += more->chunks_filtered;
    sum->chunks_merged += more->chunks_merged;
    sum->chunks_rewritten += more->chunks_rewritten;
    for (int step = 0; step < STEPS; step++)
        sum->seconds[step] += more->seconds[step];
}

static void add_figures(struct report_figures *figures, const struct report_figures *more)
{
    struct report_entry *sum = &figures->sum;
    if (sum->forwarded_writes == 0)
        memcpy(sum->forward_reason, more->sum.forward_reason, REPORT_REASON_BYTES);
    sum->chunk_bytes = larger(sum->chunk_bytes, more->sum.chunk_bytes);
    sum->routed_writes += more->sum.routed_writes;
    sum->deferred_writes += more->sum.deferred_writes;
    sum->forwarded_writes += more->sum.forwarded_writes;
    add_tally(&sum->tally, &more->sum.tally);

    figures->most_chunks_filtered = larger(figures->most_chunks_filtered, more->most_chunks_filtered);
    figures->most_seconds = longer(figures->most_seconds, more->most_seconds);
    for (int step = 0; step < STEPS; step++)
        figures->most_step_seconds[step] =
            longer(figures->most_step_seconds[step], more->most_step_seconds[step]);
}

/* Moves the figures of renamed datasets to their new paths. */
static void apply_renames(struct report *report)
{
    for (struct node *old = report->first; old; old = old->next) {
        struct node *node =
            old->record.renamed_hash ? map_get(&report->nodes, old->record.renamed_hash) : NULL;
        if (node) {
            add_figures(&node->record.figures, &old->record.figures);
            old->record.figures = (struct report_figures){0};
        }
    }
}

static void send_batch(const struct batch *batch, const struct team *team, int parent)
{
    size_t bytes = offsetof(struct batch, records) + batch->used_bytes;
    mpi.Send(batch, (int)bytes, mpi.byte, parent, TAG_REPORT, team->comm);
}

static void send_records(const struct report *report, const struct team *team, int parent)
{
    struct batch batch;
    memset(&batch, 0, offsetof(struct batch, records));

    for (const struct node *node = report->first; node; node = node->next) {
        size_t path_bytes = strlen(node->path) + 1;
        if (batch.used_bytes + sizeof node->record + path_bytes > BATCH_BYTES) {
            send_batch(&batch, team, parent);
            batch.used_bytes = 0;
        }
        memcpy(mempcpy(batch.records + batch.used_bytes, &node->record, sizeof node->record), node->path,
               path_bytes);
        batch.used_bytes += sizeof node->record + path_bytes;
    }
    batch.last = true;
    batch.incomplete = report->incomplete;
    send_batch(&batch, team, parent);
}

static void receive_records(struct report *report, const struct team *team, int child)
{
    struct batch batch;
    do {
        if (mpi.Recv(&batch, (int)sizeof batch, mpi.byte, child, TAG_REPORT, team->comm, MPI_STATUS_IGNORE) !=
            MPI_SUCCESS) {
            report->incomplete = true;
            return;
        }
        for (const char *at = batch.records; at < batch.records + batch.used_bytes;) {
            struct record record;
            const char *path = at + sizeof record;
            memcpy(&record, at, sizeof record);
            struct record *own = find_or_add(report, record.path_hash, path);
            if (own) {
                add_figures(&own->figures, &record.figures);
                own->renamed_hash = larger(own->renamed_hash, record.renamed_hash);
            }
            at = path + strlen(path) + 1;
        }
        report->incomplete |= batch.incomplete;
    } while (!batch.last);
}

/* Collective. A binomial tree: a rank hears from at most log2(size) others, and holds a dataset once. */
static void merge_at_rank_0(struct report *report, const struct team *team)
{
    apply_renames(report);
    for (struct node *node = report->first; node; node = node->next)
        start_figures(&node->record.figures);

    for (int64_t distance = 1; distance < team->size; distance *= 2) {
        if (team->rank & distance) {
            send_records(report, team, (int)(team->rank - distance));
            return;
        }
        if (team->rank + distance < team->size)
            receive_records(report, team, (int)(team->rank + distance));
    }

    /* A rank that only helped to commit a dataset knows it by its old path. */
    apply_renames(report);
}

static bool list_written(const struct report *report, struct report_summary *summary)
{
    summary->rows = calloc(report->nodes.count + 1, sizeof *summary->rows);
    if (!summary->rows)
        return false;
    for (const struct node *node = report->first; node; node = node->next) {
        const struct report_figures *figures = &node->record.figures;
        if (figures->sum.routed_writes || figures->sum.forwarded_writes)
            summary->rows[summary->row_count++] = (struct report_row){node->path, figures};
    }
    return summary->row_count > 0 || !report->incomplete;
}

/* The text that `form` gives, for free(); or NULL. Its numbers do not follow the program's locale. */
static char *compose(void (*form)(FILE *, struct report_summary *), struct report_summary *summary)
{
    char *text = NULL;
    size_t text_bytes;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return NULL;

    FILE *out = open_memstream(&text, &text_bytes);
    if (out) {
        locale_t program_locale = uselocale(c_locale);
        form(out, summary);
        uselocale(program_locale);
        bool failed = ferror(out);
        if (fclose(out) != 0 || failed) {
            free(text);
            text = NULL;
        }
    }
    freelocale(c_locale);
    return text;
}

/* False if memory is short. */
static bool deliver(struct report_summary *summary)
{
    const char *json_path = summary->settings->report.path;
    char *text = compose(*json_path ? report_json : report_table, summary);
    if (!text)
        return false;

    struct failure failure = {0};
    if (!*json_path)
        report_store_print(text);
    else if (!report_store_add(json_path, text, &failure))
        log_warning("cannot write H5SLUICE_REPORT file %s: %s", text_word(json_path).text, failure.cause);
    free(text);
    return true;
}

static void summarise(const struct report *report, const struct team *team, const char *file_name,
                      const struct settings *settings)
{
    struct report_summary summary = {
        .file_name = file_name, .settings = settings, .ranks = team->size, .incomplete = report->incomplete};

    summary.world_rank = log_rank();
    if (!list_written(report, &summary) || (summary.row_count > 0 && !deliver(&summary)))
        log_warning("no report for %s: out of memory", text_word(file_name).text);
    free(summary.rows);
}

void report_finish(struct report *report, const struct team *team, const char *file_name,
                   const struct settings *settings)
{
    int saved_errno = errno;
    struct report stand_in = {.incomplete = true};
    struct report *merged = report ? report : &stand_in;

    if (settings->report.wanted) {
        merge_at_rank_0(merged, team);
        if (team->rank == 0)
            summarise(merged, team, file_name, settings);
    }
    map_free(&merged->nodes, free);
    free(report);
    errno = saved_errno;
}
