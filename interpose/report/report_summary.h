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
    uint64_t bytes_in;
    uint64_t bytes_out;
    uint64_t forwarded_bytes;
    uint64_t avoidable_bytes;        /* of those, as the samples suggest */
    double seconds;                  /* of the busiest rank, in all calls */
    double call_seconds[ACTIVITIES]; /* summed over the ranks */
};

/* What holds for the whole file, with the settings that advice depends on. Plain bytes. */
struct report_head {
    int ranks;
    uint64_t openings;
    bool incomplete;   /* a rank was short of memory, so the figures are too low */
    bool is_pattern;   /* the name stands for several, with a * for each number that differs */
    bool is_temporary; /* the next run will use another name */
    bool is_serial, defer, writers_own, compresses;
    uint64_t compress_min_bytes;
};

struct report_summary {
    const char *file_name;
    struct report_head head;
    struct report_totals totals;
    struct report_row *rows; /* the datasets that were written, in any order */
    size_t row_count;
};

/* The pipeline that samples are given, and the least maximum size of a dataset that is sampled. */
#define REPORT_SAMPLE_PIPELINE "shuffle+gzip:4"
#define REPORT_MIN_SAMPLED_TEXT "64K"
enum { REPORT_MIN_SAMPLED_BYTES = 65536 };

/* Each ends in NULL. */
extern const char *const report_activity_names[ACTIVITIES + 1], *const report_step_names[STEPS + 1];

static inline double report_ratio(const struct report_figures *figures)
{
    return quotient_or_0((double)figures->sum.tally.bytes_in, (double)figures->sum.tally.bytes_out);
}

static inline double report_bytes_per_second(const struct report_figures *figures)
{
    return quotient_or_0((double)figures->sum.tally.bytes_in, figures->most_seconds);
}

/* The busiest rank's share of the filtering over the mean share. */
static inline double report_imbalance(const struct report_figures *figures, int ranks)
{
    return quotient_or_0((double)figures->most_chunks_filtered * ranks,
                         (double)figures->sum.tally.chunks_filtered);
}

/* The share of its size that compression would save, or if it is compressed already, shuffle. */
static inline double report_saving(const struct report_figures *figures)
{
    const double present = figures->sum.estimate.present_bytes,
                 proposed = figures->sum.estimate.proposed_bytes;
    return proposed < present ? 1 - proposed / present : 0;
}

/* These expect the C locale, and may reorder what they are given. */

/* Lines for a terminal: the largest datasets of the largest files, with their advice, then the totals. */
void report_table(FILE *out, struct report_summary *files, size_t count, double longest_seconds);

/* `process_seconds` is the time in calls on all the files that this process has reported. */
void report_line_of_file(FILE *out, struct report_summary *file, double process_seconds);
void report_line_of_no_gain(FILE *out, const char *reason, const char *cause);

#endif
