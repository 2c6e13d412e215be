/* A file's figures by the path of each dataset, and the ways in which two sets of them add up. */
#ifndef INTERPOSE_REPORT_REPORT_RECORDS_H
#define INTERPOSE_REPORT_REPORT_RECORDS_H

#include "interpose/report/report_summary.h"
#include "support/map.h"

/* A longer path is cut to fit a message. Its hash still tells it from others. */
enum { REPORT_MAX_PATH_BYTES = 8192 };

/* What travels for one dataset, followed by the path and its terminator. */
struct report_record {
    uint64_t path_hash;
    uint64_t renamed_hash; /* of the path under which it is to be given; or 0 */
    struct report_figures figures;
};

struct report_node {
    struct report_node *next;
    struct report_record record;
    char path[];
};

/* Starts zeroed. */
struct report {
    struct map nodes; /* by the hash of the path */
    struct report_node *first;
    bool incomplete;
};

/* How two sets of figures came about, which decides whether the busiest ranks' add up. */
enum report_relation { OTHER_RANKS, LATER_OPENING, OTHER_PROCESS };

/* Zeroed if it is new. NULL if memory is short. */
struct report_record *report_records_find(struct report *report, uint64_t path_hash, const char *path);

void report_records_add(struct report *report, const struct report_record *record, const char *path,
                        enum report_relation relation);

/* Moves the figures of renamed datasets to their new paths. */
void report_records_apply_renames(struct report *report);

/* Makes the figures of one rank out of its entries. */
void report_records_start(struct report *report);

/* Sets the summary's rows, for free(), and its totals. False if memory is short. */
bool report_records_list(const struct report *report, struct report_summary *summary);

void report_records_free(struct report *report);

#endif
