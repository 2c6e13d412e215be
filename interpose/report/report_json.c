/* The report as a JSON object. docs/report.md describes every key. */
#include "interpose/report/report_advice.h"
#include "interpose/report/report_summary.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FILE_INDENT "\n      "
#define DATASET_INDENT "\n          "

/* Starts a dataset's member, after the first. */
static void print_key(FILE *out, const char *key)
{
    fprintf(out, "," DATASET_INDENT "\"%s\": ", key);
}

static void print_count(FILE *out, const char *key, uint64_t count)
{
    print_key(out, key);
    fprintf(out, "%" PRIu64, count);
}

static void print_quotient(FILE *out, const char *key, double quotient)
{
    print_key(out, key);
    if (quotient > 0)
        fprintf(out, "%.6g", quotient);
    else
        fputs("null", out);
}

static void print_steps(FILE *out, const char *key, const double seconds[STEPS], int divisor)
{
    print_key(out, key);
    for (int step = 0; step < STEPS; step++)
        fprintf(out, "%s\"%s\": %.6f", step ? ", " : "{", report_step_name((enum step)step),
                seconds[step] / divisor);
    fputc('}', out);
}

static void print_advice(FILE *out, const struct report_summary *summary,
                         const struct report_figures *figures)
{
    const char *separator = "";
    print_key(out, "advice");
    fputc('[', out);
    for (size_t i = 0; i < report_rule_count; i++) {
        struct report_advice advice;
        if (!report_rules[i].applies(summary, figures, &advice))
            continue;
        fprintf(out, "%s{\"kind\": \"%s\", \"text\": \"%s\"}", separator, report_rules[i].name, advice.text);
        separator = ", ";
    }
    fputc(']', out);
}

static void print_dataset(FILE *out, const struct report_summary *summary, const struct report_row *row)
{
    const struct report_figures *figures = row->figures;
    const struct report_entry *sum = &figures->sum;

    fputs(FILE_INDENT "  {" DATASET_INDENT "\"path\": ", out);
    text_print_json(out, row->path);
    print_count(out, "routed_writes", sum->routed_writes);
    print_count(out, "deferred_writes", sum->deferred_writes);
    print_count(out, "forwarded_writes", sum->forwarded_writes);
    print_key(out, "forward_reason");
    if (sum->forwarded_writes > 0)
        text_print_json(out, sum->forward_reason);
    else
        fputs("null", out);

    print_count(out, "bytes_in", sum->tally.bytes_in);
    print_count(out, "bytes_out", sum->tally.bytes_out);
    print_count(out, "bytes_moved", sum->tally.bytes_moved);
    print_quotient(out, "ratio", report_ratio(figures));

    print_count(out, "chunk_bytes", sum->chunk_bytes);
    print_count(out, "chunks_stored", sum->tally.chunks_owned);
    print_count(out, "chunks_filtered", sum->tally.chunks_filtered);
    print_count(out, "chunks_merged", sum->tally.chunks_merged);
    print_count(out, "chunks_rewritten", sum->tally.chunks_rewritten);
    print_quotient(out, "imbalance", report_imbalance(figures, summary->ranks));

    print_key(out, "seconds");
    fprintf(out, "%.6f", figures->most_seconds);
    print_quotient(out, "bytes_per_second", report_bytes_per_second(figures));
    print_steps(out, "mean_step_seconds", sum->tally.seconds, summary->ranks);
    print_steps(out, "max_step_seconds", figures->most_step_seconds, 1);
    print_advice(out, summary, figures);
    fputs(FILE_INDENT "  }", out);
}

static int by_path(const void *left, const void *right)
{
    const struct report_row *a = left, *b = right;
    return strcmp(a->path, b->path);
}

void report_json(FILE *out, struct report_summary *summary)
{
    qsort(summary->rows, summary->row_count, sizeof *summary->rows, by_path);

    fputs("    {" FILE_INDENT "\"file\": ", out);
    text_print_json(out, summary->file_name);
    fprintf(out, "," FILE_INDENT "\"ranks\": %d", summary->ranks);
    fprintf(out, "," FILE_INDENT "\"complete\": %s", summary->incomplete ? "false" : "true");
    fputs("," FILE_INDENT "\"datasets\": [", out);
    for (size_t i = 0; i < summary->row_count; i++) {
        fputs(i ? "," : "", out);
        print_dataset(out, summary, &summary->rows[i]);
    }
    fputs(FILE_INDENT "]\n    }", out);
}
