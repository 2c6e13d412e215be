#include "interpose/report/report_records.h"

#include <stdlib.h>
#include <string.h>

const char *const report_activity_names[ACTIVITIES + 1] = {
    [ACTIVITY_OPEN] = "open",  [ACTIVITY_CREATE] = "create", [ACTIVITY_WRITE] = "write",
    [ACTIVITY_READ] = "read",  [ACTIVITY_RESIZE] = "resize", [ACTIVITY_FLUSH] = "flush",
    [ACTIVITY_CLOSE] = "close"};
const char *const report_step_names[STEPS + 1] = {
    [STEP_MAP] = "map",      [STEP_PLAN] = "plan",   [STEP_EXCHANGE] = "exchange", [STEP_FILTER] = "filter",
    [STEP_PLACE] = "commit", [STEP_WRITE] = "write", [STEP_JOURNAL] = "journal"};

struct report_record *report_records_find(struct report *report, uint64_t path_hash, const char *path)
{
    struct report_node *node = map_get(&report->nodes, path_hash);
    if (node)
        return &node->record;

    const size_t path_bytes = strnlen(path, REPORT_MAX_PATH_BYTES);
    node = calloc(1, sizeof *node + path_bytes + 1);
    if (!node || !map_add(&report->nodes, path_hash, node, NULL)) {
        free(node);
        report->incomplete = true;
        return NULL;
    }
    *node = (struct report_node){.next = report->first, .record.path_hash = path_hash};
    memcpy(node->path, path, path_bytes);
    report->first = node;
    return &node->record;
}

/* Makes the figures of one rank out of its entry. */
static void start_figures(struct report_figures *figures)
{
    const struct tally *tally = &figures->sum.tally;
    figures->sum.forward_reason[REPORT_REASON_BYTES - 1] = '\0';
    figures->most_chunks_filtered = tally->chunks_filtered;
    figures->most_routed_writes = figures->sum.routed_writes;
    for (int step = 0; step < STEPS; step++) {
        figures->most_step_seconds[step] = tally->seconds[step];
        figures->most_seconds += tally->seconds[step];
    }
    for (int activity = 0; activity < ACTIVITIES; activity++)
        figures->most_total_seconds += figures->sum.call_seconds[activity];
}

void report_records_start(struct report *report)
{
    for (struct report_node *node = report->first; node; node = node->next)
        start_figures(&node->record.figures);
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
    read_tally_add(&sum->reading, &more->reading);
}

static void add_entry(struct report_entry *sum, const struct report_entry *more)
{
    if (sum->forwarded_writes == 0)
        memcpy(sum->forward_reason, more->forward_reason, REPORT_REASON_BYTES);
    if (sum->storage.max_bytes == 0)
        sum->storage = more->storage;
    sum->chunk_bytes = larger(sum->chunk_bytes, more->chunk_bytes);
    sum->routed_writes += more->routed_writes;
    sum->deferred_writes += more->deferred_writes;
    sum->forwarded_writes += more->forwarded_writes;
    sum->forwarded_bytes += more->forwarded_bytes;
    sum->estimate.sampled_bytes += more->estimate.sampled_bytes;
    sum->estimate.raw_bytes += more->estimate.raw_bytes;
    sum->estimate.present_bytes += more->estimate.present_bytes;
    sum->estimate.proposed_bytes += more->estimate.proposed_bytes;
    sum->estimate.saved_seconds += more->estimate.saved_seconds;
    for (int activity = 0; activity < ACTIVITIES; activity++)
        sum->call_seconds[activity] += more->call_seconds[activity];
    add_tally(&sum->tally, &more->tally);
}

static void add_time(double *most, double more, enum report_relation relation)
{
    if (relation == LATER_OPENING)
        *most += more;
    else if (more > *most)
        *most = more;
}

static void add_work(uint64_t *most, uint64_t more, enum report_relation relation)
{
    *most = relation == OTHER_RANKS ? larger(*most, more) : *most + more;
}

static void add_figures(struct report_figures *figures, const struct report_figures *more,
                        enum report_relation relation)
{
    add_entry(&figures->sum, &more->sum);
    add_work(&figures->most_chunks_filtered, more->most_chunks_filtered, relation);
    add_work(&figures->most_routed_writes, more->most_routed_writes, relation);
    add_time(&figures->most_seconds, more->most_seconds, relation);
    add_time(&figures->most_total_seconds, more->most_total_seconds, relation);
    for (int step = 0; step < STEPS; step++)
        add_time(&figures->most_step_seconds[step], more->most_step_seconds[step], relation);
}

void report_records_add(struct report *report, const struct report_record *record, const char *path,
                        enum report_relation relation)
{
    struct report_record *own = report_records_find(report, record->path_hash, path);

    if (own) {
        add_figures(&own->figures, &record->figures, relation);
        own->renamed_hash = larger(own->renamed_hash, record->renamed_hash);
    }
}

void report_records_apply_renames(struct report *report)
{
    for (struct report_node *old = report->first; old; old = old->next) {
        struct report_node *node =
            old->record.renamed_hash ? map_get(&report->nodes, old->record.renamed_hash) : NULL;
        if (node) {
            add_figures(&node->record.figures, &old->record.figures, OTHER_RANKS);
            old->record.figures = (struct report_figures){0};
        }
    }
}

static bool has_row(const struct report_entry *sum)
{
    return sum->routed_writes || sum->forwarded_writes || sum->tally.reading.reads ||
           sum->tally.reading.forwarded_reads;
}

static void add_to_totals(struct report_totals *totals, const struct report_figures *figures)
{
    totals->bytes_in += figures->sum.tally.bytes_in;
    totals->bytes_out += figures->sum.tally.bytes_out;
    totals->forwarded_bytes += figures->sum.forwarded_bytes;
    if (!*figures->sum.storage.pipeline)
        totals->avoidable_bytes += (uint64_t)(report_saving(figures) * (double)figures->sum.forwarded_bytes);
}

bool report_records_list(const struct report *report, struct report_summary *summary)
{
    summary->head.incomplete |= report->incomplete;
    summary->rows = calloc(report->nodes.count + 1, sizeof *summary->rows);
    if (!summary->rows)
        return false;
    for (const struct report_node *node = report->first; node; node = node->next) {
        const struct report_figures *figures = &node->record.figures;
        if (strcmp(node->path, REPORT_WHOLE_FILE) == 0) {
            summary->totals.seconds = figures->most_total_seconds;
            memcpy(summary->totals.call_seconds, figures->sum.call_seconds, sizeof figures->sum.call_seconds);
        } else if (has_row(&figures->sum)) {
            summary->rows[summary->row_count++] = (struct report_row){node->path, figures};
            add_to_totals(&summary->totals, figures);
        }
    }
    return summary->row_count > 0 || !report->incomplete;
}

void report_records_free(struct report *report)
{
    map_free(&report->nodes, free);
    *report = (struct report){0};
}
