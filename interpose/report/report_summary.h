/* A file's figures over all ranks, and the two forms in which rank 0 gives them. */
#ifndef INTERPOSE_REPORT_REPORT_SUMMARY_H
#define INTERPOSE_REPORT_REPORT_SUMMARY_H

#include "interpose/report/report.h"

#include <stdio.h>

/* One dataset, over one or more ranks. Plain bytes, so that it can be sent. */
struct report_figures {
    struct report_entry sum;       /* but chunk_bytes and forward_reason are one rank's */
    uint64_t most_chunks_filtered; /* by any one rank */
    double most_seconds;           /* of any one rank, in all steps */
    double most_step_seconds[STEPS];
};

struct report_row {
    const char *path;
    const struct report_figures *figures;
};

struct report_summary {
    const char *file_name;
    const struct settings *settings;
    int world_rank; /* of the rank that reports */
    int ranks;
    bool incomplete;         /* a rank was short of memory, so the figures are too low */
    struct report_row *rows; /* the datasets that were written, in any order */
    size_t row_count;
};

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

/* Both may reorder the rows, and expect the C locale. */

/* Lines for a terminal: the largest datasets, then the advice. */
void report_table(FILE *out, struct report_summary *summary);

/* One JSON object with every dataset, and no newline after it. */
void report_json(FILE *out, struct report_summary *summary);

#endif
