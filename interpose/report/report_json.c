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

/* `text` is empty for null. */
static void print_text(FILE *out, const char *text)
{
    if (*text)
        text_print_json(out, text);
    else
        fputs("null", out);
}

static void print_calls(FILE *out, const double seconds[ACTIVITIES], int divisor)
{
    for (int activity = 0; activity < ACTIVITIES; activity++)
        fprintf(out, "%s\"%s\": %.6f", activity ? ", " : "{", report_activity_name((enum activity)activity),
                seconds[activity] / divisor);
    fputc('}', out);
}

static void print_storage(FILE *out, const struct report_storage *storage)
{
    print_key(out, "chunk_shape");
    print_text(out, storage->chunk);
    print_key(out, "pipeline");
    print_text(out, storage->pipeline);
    print_quotient(out, "keep_bits", storage->keep_bits);
}

static void print_estimate(FILE *out, const struct report_figures *figures)
{
    print_count(out, "forwarded_bytes", figures->sum.forwarded_bytes);
    print_count(out, "sampled_bytes", figures->sum.estimate.sampled_bytes);
    print_key(out, "estimated_saving");
    if (figures->sum.estimate.sampled_bytes > 0)
        fprintf(out, "%.3f", report_saving(figures));
    else
        fputs("null", out);
}

static void print_reading(FILE *out, const struct read_tally *reading, int ranks)
{
    print_count(out, "routed_reads", reading->reads);
    print_count(out, "shared_reads", reading->shared_reads);
    print_count(out, "forwarded_reads", reading->forwarded_reads);
    print_count(out, "bytes_read", reading->bytes_out);
    print_count(out, "bytes_fetched", reading->bytes_fetched);
    print_count(out, "read_bytes_moved", reading->bytes_moved);
    print_count(out, "chunks_decoded", reading->chunks_decoded);
    print_count(out, "cache_hits", reading->cache_hits);
    print_quotient(out, "decodes_per_chunk", read_tally_decodes_per_chunk(reading));
    print_key(out, "mean_read_seconds");
    fprintf(out, "%.6f", reading->seconds / ranks);
}

static void print_advice(FILE *out, const struct report_summary *summary, const struct report_row *row)
{
    const char *separator = "";
    print_key(out, "advice");
    fputc('[', out);
    for (size_t i = 0; i < report_advice_kinds; i++) {
        struct report_advice advice;
        if (!report_advise(&advice, i, summary, row))
            continue;
        fprintf(out, "%s{\"kind\": \"%s\", \"text\": \"%s\", \"rule\": ", separator, advice.kind,
                advice.text);
        print_text(out, advice.rule);
        fputc('}', out);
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
    print_text(out, sum->forwarded_writes > 0 ? sum->forward_reason : "");
    print_estimate(out, figures);

    print_count(out, "bytes_in", sum->tally.bytes_in);
    print_count(out, "bytes_out", sum->tally.bytes_out);
    print_count(out, "bytes_moved", sum->tally.bytes_moved);
    print_quotient(out, "ratio", report_ratio(figures));

    print_storage(out, &sum->storage);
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
    print_key(out, "total_seconds");
    fprintf(out, "%.6f", figures->most_total_seconds);
    print_key(out, "mean_call_seconds");
    print_calls(out, sum->call_seconds, summary->ranks);
    print_reading(out, &sum->tally.reading, summary->ranks);
    print_advice(out, summary, row);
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
    fprintf(out, "," FILE_INDENT "\"total_seconds\": %.6f", summary->totals.seconds);
    fputs("," FILE_INDENT "\"mean_call_seconds\": ", out);
    print_calls(out, summary->totals.call_seconds, summary->ranks);
    fputs("," FILE_INDENT "\"datasets\": [", out);
    for (size_t i = 0; i < summary->row_count; i++) {
        fputs(i ? "," : "", out);
        print_dataset(out, summary, &summary->rows[i]);
    }
    fputs(FILE_INDENT "]\n    }", out);
}
