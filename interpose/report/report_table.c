/* The report as a table for a terminal. */
#include "interpose/report/report_advice.h"
#include "interpose/report/report_summary.h"
#include "support/numbers.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* These keep the table of a file with thousands of datasets to about a screen. */
enum { MAX_ROWS = 20, MAX_LINES_PER_RULE = 3, MAX_NAME_COLUMNS = 32 };

#define CELLS " %7s %9s %9s %9s %7s %11s %9s %9s\n"

struct cell {
    char text[32];
};

static struct cell count_cell(uint64_t count)
{
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%" PRIu64, count);
    return cell;
}

static struct cell factor_cell(double factor)
{
    struct cell cell = {"-"};
    if (factor > 0)
        snprintf(cell.text, sizeof cell.text, "%.*f", factor < 100 ? 2 : 0, factor);
    return cell;
}

static struct cell bytes_cell(double bytes, const char *suffix)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    struct cell cell = {"-"};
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

static void print_row(FILE *out, const struct report_row *row, int ranks, int columns)
{
    const struct report_figures *figures = row->figures;
    const struct report_entry *sum = &figures->sum;

    print_name(out, text_word(row->path).text, columns);
    fprintf(out, CELLS, count_cell(sum->routed_writes).text, count_cell(sum->forwarded_writes).text,
            bytes_cell((double)sum->tally.bytes_in, "").text,
            bytes_cell((double)sum->tally.bytes_out, "").text, factor_cell(report_ratio(figures)).text,
            bytes_cell(report_bytes_per_second(figures), "/s").text,
            factor_cell(report_imbalance(figures, ranks)).text,
            sum->routed_writes ? count_cell(sum->tally.chunks_rewritten).text : "-");
    if (sum->routed_writes > 0)
        print_steps(out, figures);
    if (sum->forwarded_writes > 0)
        fprintf(out, "    forwarded: %s\n", sum->forward_reason);
}

static void print_rest(FILE *out, const struct report_row *rows, size_t count)
{
    uint64_t routed = 0, forwarded = 0, bytes_in = 0, bytes_out = 0;
    for (size_t i = 0; i < count; i++) {
        const struct report_entry *sum = &rows[i].figures->sum;
        routed += sum->routed_writes;
        forwarded += sum->forwarded_writes;
        bytes_in += sum->tally.bytes_in;
        bytes_out += sum->tally.bytes_out;
    }
    fprintf(out, "  and %zu more: %" PRIu64 " routed, %" PRIu64 " forwarded", count, routed, forwarded);
    if (bytes_in > 0)
        fprintf(out, ", %s in, %s out", bytes_cell((double)bytes_in, "").text,
                bytes_cell((double)bytes_out, "").text);
    fputs("; H5SLUICE_REPORT=PATH lists all\n", out);
}

static void print_advice(FILE *out, const struct report_summary *summary, const struct report_rule *rule)
{
    size_t matches = 0;
    for (size_t i = 0; i < summary->row_count; i++) {
        struct report_advice advice;
        if (rule->applies(summary, summary->rows[i].figures, &advice) && ++matches <= MAX_LINES_PER_RULE)
            fprintf(out, "  advice: %s: %s\n", text_word(summary->rows[i].path).text, advice.text);
    }
    if (matches > MAX_LINES_PER_RULE)
        fprintf(out, "  advice: likewise for %zu more\n", matches - MAX_LINES_PER_RULE);
}

static int largest_first(const void *left, const void *right)
{
    const struct report_row *a = left, *b = right;
    int order = compare(b->figures->sum.tally.bytes_in, a->figures->sum.tally.bytes_in);
    return order ? order : strcmp(a->path, b->path);
}

void report_table(FILE *out, struct report_summary *summary)
{
    size_t shown = smaller(summary->row_count, MAX_ROWS);
    qsort(summary->rows, summary->row_count, sizeof *summary->rows, largest_first);
    int columns = name_columns(summary->rows, shown);

    fprintf(out, "h5sluice[%d] report: file=%s ranks=%d datasets=%zu\n", summary->world_rank,
            text_word(summary->file_name).text, summary->ranks, summary->row_count);
    print_name(out, "dataset", columns);
    fprintf(out, CELLS, "routed", "forwarded", "in", "out", "ratio", "throughput", "imbalance", "rewritten");
    for (size_t i = 0; i < shown; i++)
        print_row(out, &summary->rows[i], summary->ranks, columns);
    if (shown < summary->row_count)
        print_rest(out, summary->rows + shown, summary->row_count - shown);

    if (summary->incomplete)
        fputs("  incomplete: a rank was short of memory, so some writes are not counted\n", out);
    for (size_t i = 0; i < report_rule_count; i++)
        print_advice(out, summary, &report_rules[i]);
}
