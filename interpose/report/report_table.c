/* The report as a table for a terminal. */
#include "interpose/report/report_advice.h"
#include "support/log.h"
#include "support/process.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These keep the table of a job with thousands of files and datasets to a screen or two. */
enum { MAX_FILES = 5, MAX_ROWS = 20, MAX_LINES_PER_KIND = 3, MAX_NAME_COLUMNS = 32 };

#define CELLS " %7s %9s %9s %9s %7s %11s %9s %9s\n"

static int name_columns(const struct report_row *rows, size_t count)
{
    int widest = text_columns("dataset");
    for (size_t i = 0; i < count; i++) {
        int columns = text_columns(text_word(rows[i].path).text);
        if (columns > widest && columns <= MAX_NAME_COLUMNS)
            widest = columns;
    }
    return widest;
}

static void print_shares(FILE *out, const char *const *names, const double *seconds, double least_share)
{
    const char *separator = ":";
    double total = 0;

    for (int i = 0; names[i]; i++)
        total += seconds[i];
    for (int i = 0; names[i]; i++)
        if (seconds[i] > least_share * total) {
            fprintf(out, "%s %s %.0f%%", separator, names[i], 100 * seconds[i] / total);
            separator = ",";
        }
}

static void print_calls(FILE *out, double longest_seconds, const double seconds[ACTIVITIES])
{
    fprintf(out, "%.3f s in calls", longest_seconds);
    print_shares(out, report_activity_names, seconds, 0.005);
    fputc('\n', out);
}

static void print_storage_and_calls(FILE *out, const struct report_figures *figures)
{
    const struct report_entry *sum = &figures->sum;

    fputs("    ", out);
    if (sum->forwarded_writes > 0)
        fprintf(out, "forwarded: %s; ", sum->forward_reason);
    if (*sum->storage.chunk)
        fprintf(out, "chunk=%s; ", sum->storage.chunk);
    if (*sum->storage.pipeline)
        fprintf(out, "%s; ", sum->storage.pipeline);
    if (sum->storage.keep_bits > 0)
        fprintf(out, "keep_bits=%u; ", sum->storage.keep_bits);
    if (sum->estimate.present_bytes > 0 && !*sum->storage.pipeline)
        fprintf(out, "could save %.0f%%; ", 100 * report_saving(figures));
    print_calls(out, figures->most_total_seconds, sum->call_seconds);
}

static uint64_t bytes_written(const struct report_row *row)
{
    return row->figures->sum.tally.bytes_in + row->figures->sum.forwarded_bytes;
}

static void print_row(FILE *out, const struct report_row *row, int ranks, int columns)
{
    const struct report_figures *figures = row->figures;
    const struct report_entry *sum = &figures->sum;
    const struct read_tally *reading = &sum->tally.reading;

    text_print_padded(out, "  ", text_word(row->path).text, columns);
    fprintf(out, CELLS, text_count(sum->routed_writes).text, text_count(sum->forwarded_writes).text,
            text_size((double)bytes_written(row), "").text, text_size((double)sum->tally.bytes_out, "").text,
            text_factor(report_ratio(figures)).text, text_size(report_bytes_per_second(figures), "/s").text,
            text_factor(report_imbalance(figures, ranks)).text,
            sum->routed_writes ? text_count(sum->tally.chunks_rewritten).text : "-");
    if (sum->routed_writes > 0) {
        fprintf(out, "    %.3f s", figures->most_seconds);
        print_shares(out, report_step_names, sum->tally.seconds, 0);
        fprintf(out, sum->deferred_writes > 0 ? "; %" PRIu64 " deferred\n" : "\n", sum->deferred_writes);
    }
    if (reading->reads > 0)
        fprintf(out, "    read: %s in %" PRIu64 " calls and %.3f s; each chunk decoded %.1f times\n",
                text_size((double)reading->bytes_out, "").text, reading->reads, reading->seconds / ranks,
                read_tally_decodes_per_chunk(reading));
    print_storage_and_calls(out, figures);
}

static void print_rest(FILE *out, const struct report_row *rows, size_t count)
{
    uint64_t routed = 0, forwarded = 0, bytes_in = 0, bytes_out = 0;
    for (size_t i = 0; i < count; i++) {
        const struct report_entry *sum = &rows[i].figures->sum;
        routed += sum->routed_writes;
        forwarded += sum->forwarded_writes;
        bytes_in += bytes_written(&rows[i]);
        bytes_out += sum->tally.bytes_out;
    }
    fprintf(out, "  and %zu more: %" PRIu64 " routed, %" PRIu64 " forwarded", count, routed, forwarded);
    if (bytes_in > 0)
        fprintf(out, ", %s in, %s out", text_size((double)bytes_in, "").text,
                text_size((double)bytes_out, "").text);
    fputs("; H5SLUICE_REPORT=PATH lists all\n", out);
}

/* A rule has a line to itself, so that it can be pasted. */
static void print_advice(FILE *out, const struct report_summary *summary, size_t kind)
{
    size_t matches = 0;
    for (size_t i = 0; i < summary->row_count; i++) {
        struct report_advice advice;
        if (!report_advise(&advice, kind, summary, &summary->rows[i]) || ++matches > MAX_LINES_PER_KIND)
            continue;
        fprintf(out, "  advice: %s: %s\n", text_word(summary->rows[i].path).text, advice.text);
        if (*advice.rule)
            fprintf(out, "      %s\n", advice.rule);
    }
    if (matches > MAX_LINES_PER_KIND)
        fprintf(out, "  advice: likewise for %zu more\n", matches - MAX_LINES_PER_KIND);
}

static void print_totals(FILE *out, const struct report_totals *totals)
{
    if (totals->bytes_in > 0)
        fprintf(out, "%s routed and stored as %s; ", text_size((double)totals->bytes_in, "").text,
                text_size((double)totals->bytes_out, "").text);
    if (totals->forwarded_bytes > 0)
        fprintf(out, "%s forwarded", text_size((double)totals->forwarded_bytes, "").text);
    if (totals->avoidable_bytes > 0)
        fprintf(out, ", of which compression could save %s",
                text_size((double)totals->avoidable_bytes, "").text);
    fputs(totals->forwarded_bytes > 0 ? "; " : "", out);
    print_calls(out, totals->seconds, totals->call_seconds);
}

static int largest_row_first(const void *left, const void *right)
{
    const struct report_row *a = left, *b = right;
    int order = compare(bytes_written(b), bytes_written(a));
    return order ? order : strcmp(a->path, b->path);
}

static void print_file(FILE *out, struct report_summary *summary, size_t most_rows)
{
    size_t shown = smaller(summary->row_count, most_rows);
    qsort(summary->rows, summary->row_count, sizeof *summary->rows, largest_row_first);
    int columns = name_columns(summary->rows, shown);

    fprintf(out, "h5sluice[%d] report: file=%s ranks=%d datasets=%zu", log_rank(),
            text_word(summary->file_name).text, summary->head.ranks, summary->row_count);
    if (summary->head.openings > 1)
        fprintf(out, " openings=%" PRIu64, summary->head.openings);
    fputc('\n', out);
    text_print_padded(out, "  ", "dataset", columns);
    fprintf(out, CELLS, "routed", "forwarded", "in", "out", "ratio", "throughput", "imbalance", "rewritten");
    for (size_t i = 0; i < shown; i++)
        print_row(out, &summary->rows[i], summary->head.ranks, columns);
    if (shown < summary->row_count)
        print_rest(out, summary->rows + shown, summary->row_count - shown);

    if (summary->head.incomplete)
        fputs("  incomplete: a rank was short of memory, so some writes are not counted\n", out);
    for (size_t kind = 0; kind < report_advice_kinds; kind++)
        print_advice(out, summary, kind);
    fputs("  file: ", out);
    print_totals(out, &summary->totals);
}

static int largest_file_first(const void *left, const void *right)
{
    const struct report_summary *a = left, *b = right;
    int order = compare(b->totals.bytes_in + b->totals.forwarded_bytes,
                        a->totals.bytes_in + a->totals.forwarded_bytes);
    order = order ? order : compare(b->row_count > 0, a->row_count > 0);
    return order ? order : strcmp(a->file_name, b->file_name);
}

/* A file without datasets counts only by its time. */
void report_table(FILE *out, struct report_summary *files, size_t count, double longest_seconds)
{
    struct report_totals job = {.seconds = longest_seconds};
    size_t listed = 0;

    qsort(files, count, sizeof *files, largest_file_first);
    for (const struct report_summary *file = files; file < files + count; file++) {
        listed += file->row_count > 0;
        job.bytes_in += file->totals.bytes_in;
        job.bytes_out += file->totals.bytes_out;
        job.forwarded_bytes += file->totals.forwarded_bytes;
        job.avoidable_bytes += file->totals.avoidable_bytes;
        for (int activity = 0; activity < ACTIVITIES; activity++)
            job.call_seconds[activity] += file->totals.call_seconds[activity];
    }
    if (listed == 0)
        return;
    for (size_t i = 0, shown = smaller(listed, MAX_FILES); i < shown; i++)
        print_file(out, &files[i], MAX_ROWS / shown);
    if (listed > MAX_FILES)
        fprintf(out, "  and %zu more files; H5SLUICE_REPORT=PATH lists all\n", listed - MAX_FILES);
    fprintf(out, "  job: ran for %.3f s; ", process_elapsed_seconds());
    if (listed > 1)
        print_totals(out, &job);
    else
        print_calls(out, job.seconds, job.call_seconds);
}
