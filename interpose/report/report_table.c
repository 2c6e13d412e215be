/* The report as a table for a terminal. */
#include "interpose/report/report_advice.h"
#include "interpose/report/report_summary.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These keep the table of a job with thousands of files and datasets to a screen or two. */
enum { MAX_FILES = 5, MAX_ROWS = 20, MAX_LINES_PER_KIND = 3, MAX_NAME_COLUMNS = 32 };

#define CELLS " %7s %9s %9s %9s %7s %11s %9s %9s\n"

static struct report_cell count_cell(uint64_t count)
{
    struct report_cell cell;
    snprintf(cell.text, sizeof cell.text, "%" PRIu64, count);
    return cell;
}

static struct report_cell factor_cell(double factor)
{
    struct report_cell cell = {"-"};
    if (factor > 0)
        snprintf(cell.text, sizeof cell.text, "%.*f", factor < 100 ? 2 : 0, factor);
    return cell;
}

struct report_cell report_bytes_cell(double bytes, const char *suffix)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    struct report_cell cell = {"-"};
    size_t unit = 0;

    for (; bytes >= 999.95 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    if (bytes > 0)
        snprintf(cell.text, sizeof cell.text, "%.*f %s%s", unit > 0, bytes, units[unit], suffix);
    return cell;
}

/* Counts characters, not bytes. */
static int columns_of(const char *word)
{
    int columns = 0;
    for (; *word; word++)
        columns += ((unsigned char)*word & 0xc0) != 0x80;
    return columns;
}

static int name_columns(const struct report_row *rows, size_t count)
{
    int widest = columns_of("dataset");
    for (size_t i = 0; i < count; i++) {
        int columns = columns_of(text_word(rows[i].path).text);
        if (columns > widest && columns <= MAX_NAME_COLUMNS)
            widest = columns;
    }
    return widest;
}

/* A name that is too wide has a line to itself. */
static void print_name(FILE *out, const char *word, int columns)
{
    int padding = columns - columns_of(word);
    if (padding >= 0)
        fprintf(out, "  %s%*s", word, padding, "");
    else
        fprintf(out, "  %s\n  %*s", word, columns, "");
}

static void print_steps(FILE *out, const struct report_figures *figures)
{
    const double *seconds = figures->sum.tally.seconds;
    const char *separator = ":";
    double total = 0;

    for (int step = 0; step < STEPS; step++)
        total += seconds[step];
    fprintf(out, "    %.3f s", figures->most_seconds);
    for (int step = 0; step < STEPS; step++)
        if (seconds[step] > 0) {
            fprintf(out, "%s %s %.0f%%", separator, report_step_name((enum step)step),
                    100 * seconds[step] / total);
            separator = ",";
        }
    if (figures->sum.deferred_writes > 0)
        fprintf(out, "; %" PRIu64 " deferred", figures->sum.deferred_writes);
    fputc('\n', out);
}

static void print_calls(FILE *out, double longest_seconds, const double seconds[ACTIVITIES])
{
    const char *separator = ":";
    double total = 0;

    for (int activity = 0; activity < ACTIVITIES; activity++)
        total += seconds[activity];
    fprintf(out, "%.3f s in calls", longest_seconds);
    for (int activity = 0; activity < ACTIVITIES; activity++)
        if (seconds[activity] > total / 200) {
            fprintf(out, "%s %s %.0f%%", separator, report_activity_name((enum activity)activity),
                    100 * seconds[activity] / total);
            separator = ",";
        }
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
    if (sum->estimate.sampled_bytes > 0)
        fprintf(out, "could save %.0f%%; ", 100 * report_saving(figures));
    print_calls(out, figures->most_total_seconds, sum->call_seconds);
}

static uint64_t bytes_written(const struct report_row *row)
{
    return row->figures->sum.tally.bytes_in + row->figures->sum.forwarded_bytes;
}

static void print_reading(FILE *out, const struct read_tally *reading, int ranks)
{
    fprintf(out, "    read: %s in %" PRIu64 " calls and %.3f s; each chunk decoded %.1f times\n",
            report_bytes_cell((double)reading->bytes_out, "").text, reading->reads, reading->seconds / ranks,
            read_tally_decodes_per_chunk(reading));
}

static void print_row(FILE *out, const struct report_row *row, int ranks, int columns)
{
    const struct report_figures *figures = row->figures;
    const struct report_entry *sum = &figures->sum;

    print_name(out, text_word(row->path).text, columns);
    fprintf(out, CELLS, count_cell(sum->routed_writes).text, count_cell(sum->forwarded_writes).text,
            report_bytes_cell((double)bytes_written(row), "").text,
            report_bytes_cell((double)sum->tally.bytes_out, "").text, factor_cell(report_ratio(figures)).text,
            report_bytes_cell(report_bytes_per_second(figures), "/s").text,
            factor_cell(report_imbalance(figures, ranks)).text,
            sum->routed_writes ? count_cell(sum->tally.chunks_rewritten).text : "-");
    if (sum->routed_writes > 0)
        print_steps(out, figures);
    if (sum->tally.reading.reads > 0)
        print_reading(out, &sum->tally.reading, ranks);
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
        fprintf(out, ", %s in, %s out", report_bytes_cell((double)bytes_in, "").text,
                report_bytes_cell((double)bytes_out, "").text);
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
        fprintf(out, "%s routed and stored as %s; ", report_bytes_cell((double)totals->bytes_in, "").text,
                report_bytes_cell((double)totals->bytes_out, "").text);
    if (totals->forwarded_bytes > 0)
        fprintf(out, "%s forwarded", report_bytes_cell((double)totals->forwarded_bytes, "").text);
    if (totals->avoidable_bytes > 0)
        fprintf(out, ", of which compression could save %s",
                report_bytes_cell((double)totals->avoidable_bytes, "").text);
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
            text_word(summary->file_name).text, summary->ranks, summary->row_count);
    if (summary->totals.openings > 1)
        fprintf(out, " openings=%" PRIu64, summary->totals.openings);
    fputc('\n', out);
    print_name(out, "dataset", columns);
    fprintf(out, CELLS, "routed", "forwarded", "in", "out", "ratio", "throughput", "imbalance", "rewritten");
    for (size_t i = 0; i < shown; i++)
        print_row(out, &summary->rows[i], summary->ranks, columns);
    if (shown < summary->row_count)
        print_rest(out, summary->rows + shown, summary->row_count - shown);

    if (summary->incomplete)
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
    return order ? order : strcmp(a->file_name, b->file_name);
}

void report_table(FILE *out, struct report_summary *files, size_t count, const struct report_totals *job,
                  double elapsed_seconds)
{
    const size_t shown = smaller(count, MAX_FILES);

    qsort(files, count, sizeof *files, largest_file_first);
    for (size_t i = 0; i < shown; i++)
        print_file(out, &files[i], MAX_ROWS / shown);
    if (shown < count)
        fprintf(out, "  and %zu more files; H5SLUICE_REPORT=PATH lists all\n", count - shown);
    fprintf(out, "  job: ran for %.3f s; ", elapsed_seconds);
    if (count > 1)
        print_totals(out, job);
    else
        print_calls(out, job->seconds, job->call_seconds);
}
