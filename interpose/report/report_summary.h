/* A file's figures over all ranks, and the two forms in which they are given. */
#ifndef INTERPOSE_REPORT_REPORT_SUMMARY_H
#define INTERPOSE_REPORT_REPORT_SUMMARY_H

#include "interpose/report/report.h"

#include <stdio.h>

/* One dataset, over one or more ranks. Plain bytes, so that it can be sent. */
struct report_figures {
    struct report_entry sum;       /* but chunk_bytes, forward_reason and storage are one rank's */
    uint64_t most_chunks_filtered; /* by any one rank */
    uint64_t most_routed_writes;   /* likewise */
    double most_total_seconds;     /* of any one rank, in all calls */
    double most_seconds;           /* of any one rank, in all steps */
    double most_step_seconds[STEPS];
};

struct report_row {
    const char *path;
    const struct report_figures *figures;
};

/* Of a file or of the job. */
struct report_totals {
    uint64_t openings;
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t forwarded_bytes;
    uint64_t avoidable_bytes;        /* of those, as the samples suggest */
    double seconds;                  /* of the busiest rank, in all calls */
    double call_seconds[ACTIVITIES]; /* summed over the ranks */
};

/* The settings that advice depends on. */
struct report_circumstances {
    bool defer;
    bool writers_own;
    uint64_t compress_min_bytes;
};

struct report_summary {
    const char *file_name;
    bool is_pattern; /* the name stands for several, with a * for each number that differs */
    struct report_circumstances circumstances;
    int ranks;
    bool incomplete; /* a rank was short of memory, so the figures are too low */
    struct report_totals totals;
    struct report_row *rows; /* the datasets that were written, in any order */
    size_t row_count;
};

/* The pipeline that samples are given, and the least maximum size of a dataset that is sampled. */
#define REPORT_SAMPLE_PIPELINE "shuffle+gzip:4"
#define REPORT_MIN_SAMPLED_TEXT "64K"
enum { REPORT_MIN_SAMPLED_BYTES = 65536 };

static inline const char *report_activity_name(enum activity activity)
{
    static const char *const names[ACTIVITIES] = {
        [ACTIVITY_OPEN] = "open",  [ACTIVITY_CREATE] = "create", [ACTIVITY_WRITE] = "write",
        [ACTIVITY_READ] = "read",  [ACTIVITY_RESIZE] = "resize", [ACTIVITY_FLUSH] = "flush",
        [ACTIVITY_CLOSE] = "close"};
    return names[activity];
}

static inline const char *report_step_name(enum step step)
{
    static const char *const names[STEPS] = {
        [STEP_MAP] = "map",        [STEP_PLAN] = "plan",     [STEP_EXCHANGE] = "exchange",
        [STEP_FILTER] = "filter",  [STEP_COMMIT] = "commit", [STEP_WRITE] = "write",
        [STEP_JOURNAL] = "journal"};
    return names[step];
}

/* Each of these is 0 where there is nothing to divide by. */

static inline double report_ratio(const struct report_figures *figures)
{
    const struct tally *tally = &figures->sum.tally;
    return tally->bytes_out ? (double)tally->bytes_in / (double)tally->bytes_out : 0;
}

static inline double report_bytes_per_second(const struct report_figures *figures)
{
    return figures->most_seconds > 0 ? (double)figures->sum.tally.bytes_in / figures->most_seconds : 0;
}

/* The busiest rank's share of the filtering over the mean share. */
static inline double report_imbalance(const struct report_figures *figures, int ranks)
{
    uint64_t filtered = figures->sum.tally.chunks_filtered;
    return filtered ? (double)figures->most_chunks_filtered * ranks / (double)filtered : 0;
}

/* The share of the forwarded bytes that compression would save. */
static inline double report_saving(const struct report_figures *figures)
{
    const struct report_estimate *estimate = &figures->sum.estimate;
    return estimate->stored_bytes < estimate->raw_bytes
               ? 1 - (double)estimate->stored_bytes / (double)estimate->raw_bytes
               : 0;
}

struct report_cell {
    char text[32];
};

/* These expect the C locale, and may reorder what they are given. */

/* As in "8.4 MB", with the suffix; "-" for none. */
struct report_cell report_bytes_cell(double bytes, const char *suffix);

/* Lines for a terminal: the largest datasets of the largest files, with their advice, then the totals. */
void report_table(FILE *out, struct report_summary *files, size_t count, const struct report_totals *job,
                  double elapsed_seconds);

/* One JSON object with every dataset, and no newline after it. */
void report_json(FILE *out, struct report_summary *summary);

#endif
