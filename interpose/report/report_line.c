/* The report as one line of JSON. docs/internals/report.md describes every key. */
#include "interpose/report/report_advice.h"
#include "support/process.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Each of these prints a member that is not its object's first. */

static void print_count(FILE *out, const char *key, uint64_t count)
{
    fprintf(out, ",\"%s\":%" PRIu64, key, count);
}

static void print_number(FILE *out, const char *key, double number)
{
    fprintf(out, ",\"%s\":%.6f", key, number);
}

static void print_quotient(FILE *out, const char *key, double quotient)
{
    fprintf(out, quotient > 0 ? ",\"%s\":%.6g" : ",\"%s\":null", key, quotient);
}

static void print_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, ",\"%s\":%s", key, *text ? "" : "null");
    if (*text)
        text_print_json(out, text);
}

static void print_times(FILE *out, const char *key, const char *const *names, const double *seconds,
                        int divisor)
{
    fprintf(out, ",\"%s\":", key);
    for (int i = 0; names[i]; i++)
        fprintf(out, "%c\"%s\":%.6f", i ? ',' : '{', names[i], seconds[i] / divisor);
    fputc('}', out);
}

static void print_writing(FILE *out, const struct report_figures *figures, int ranks)
{
    const struct report_entry *sum = &figures->sum;

    print_count(out, "routed_writes", sum->routed_writes);
    print_count(out, "deferred_writes", sum->deferred_writes);
    print_count(out, "forwarded_writes", sum->forwarded_writes);
    print_text(out, "forward_reason", sum->forwarded_writes > 0 ? sum->forward_reason : "");
    print_count(out, "forwarded_bytes", sum->forwarded_bytes);
    print_count(out, "sampled_bytes", sum->estimate.sampled_bytes);
    fprintf(out, sum->estimate.present_bytes > 0 ? ",\"%s\":%.3f" : ",\"%s\":null", "estimated_saving",
            report_saving(figures));
    print_number(out, "estimated_cpu_seconds_saved", sum->estimate.saved_seconds);
    print_count(out, "bytes_in", sum->tally.bytes_in);
    print_count(out, "bytes_out", sum->tally.bytes_out);
    print_count(out, "bytes_moved", sum->tally.bytes_moved);
    print_quotient(out, "ratio", report_ratio(figures));
    print_count(out, "chunks_stored", sum->tally.chunks_owned);
    print_count(out, "chunks_filtered", sum->tally.chunks_filtered);
    print_count(out, "chunks_merged", sum->tally.chunks_merged);
    print_count(out, "chunks_rewritten", sum->tally.chunks_rewritten);
    print_quotient(out, "imbalance", report_imbalance(figures, ranks));
    print_number(out, "seconds", figures->most_seconds);
    print_quotient(out, "bytes_per_second", report_bytes_per_second(figures));
    print_times(out, "mean_step_seconds", report_step_names, sum->tally.seconds, ranks);
    print_times(out, "max_step_seconds", report_step_names, figures->most_step_seconds, 1);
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
    print_number(out, "mean_read_seconds", reading->seconds / ranks);
}

static void print_dataset(FILE *out, const struct report_summary *summary, const struct report_row *row)
{
    const struct report_entry *sum = &row->figures->sum;
    struct report_advice advice;

    fputs("{\"path\":", out);
    text_print_json(out, row->path);
    print_text(out, "chunk_shape", sum->storage.chunk);
    print_count(out, "chunk_bytes", sum->chunk_bytes);
    print_text(out, "pipeline", sum->storage.pipeline);
    print_quotient(out, "keep_bits", sum->storage.keep_bits);
    print_writing(out, row->figures, summary->head.ranks);
    print_reading(out, &sum->tally.reading, summary->head.ranks);
    print_number(out, "total_seconds", row->figures->most_total_seconds);
    print_times(out, "mean_call_seconds", report_activity_names, sum->call_seconds, summary->head.ranks);
    fputs(",\"advice\":[", out);
    for (size_t kind = 0, count = 0; kind < report_advice_kinds; kind++)
        if (report_advise(&advice, kind, summary, row)) {
            fprintf(out, "%s{\"kind\":\"%s\"", count++ ? "," : "", advice.kind);
            print_text(out, "text", advice.text);
            print_text(out, "rule", advice.rule);
            print_text(out, "settings", advice.settings);
            fputc('}', out);
        }
    fputs("]}", out);
}

/* After a torn line, a reader finds its place again by the first key. */
static void print_start(FILE *out, const struct report_summary *file, double process_seconds)
{
    const struct process *process = process_identity();
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    fputs("{\"h5sluice\":\"" PACKAGE_VERSION "\"", out);
    print_count(out, "written_unix_us", (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000);
    print_text(out, "program", process->program);
    print_text(out, "user", process->user);
    print_text(out, "host", process->host);
    print_text(out, "job_id", process->job_id);
    print_count(out, "pid", (uint64_t)getpid());
    print_number(out, "cpu_seconds", process_cpu_lap());
    print_count(out, "process_total_us", (uint64_t)(process_seconds * 1e6));
    fprintf(out, ",\"job\":{\"openings\":%" PRIu64, file->head.openings);
    print_count(out, "bytes_in", file->totals.bytes_in);
    print_count(out, "bytes_out", file->totals.bytes_out);
    print_count(out, "forwarded_bytes", file->totals.forwarded_bytes);
    print_count(out, "avoidable_bytes", file->totals.avoidable_bytes);
    print_count(out, "total_us", (uint64_t)(file->totals.seconds * 1e6));
    fputc('}', out);
}

static int by_path(const void *left, const void *right)
{
    const struct report_row *a = left, *b = right;
    return strcmp(a->path, b->path);
}

void report_line_of_file(FILE *out, struct report_summary *file, double process_seconds)
{
    qsort(file->rows, file->row_count, sizeof *file->rows, by_path);
    print_start(out, file, process_seconds);
    fputs(",\"files\":[{\"file\":", out);
    text_print_json(out, file->file_name);
    fprintf(out, ",\"ranks\":%d,\"complete\":%s", file->head.ranks, file->head.incomplete ? "false" : "true");
    print_number(out, "total_seconds", file->totals.seconds);
    print_times(out, "mean_call_seconds", report_activity_names, file->totals.call_seconds, file->head.ranks);
    fputs(",\"datasets\":[", out);
    for (size_t i = 0; i < file->row_count; i++) {
        fputs(i ? "," : "", out);
        print_dataset(out, file, &file->rows[i]);
    }
    fputs("]}]}\n", out);
}

void report_line_of_no_gain(FILE *out, const char *reason, const char *cause)
{
    print_start(out, &(struct report_summary){0}, 0);
    print_text(out, "reason", reason);
    print_text(out, "cause", cause);
    fputs(",\"files\":[]}\n", out);
}
