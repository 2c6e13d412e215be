/* The figures for the job's table: every opening of the files whose names differ only in numbers is summed.
 */
#ifndef INTERPOSE_REPORT_REPORT_SERIES_H
#define INTERPOSE_REPORT_REPORT_SERIES_H

#include "interpose/report/report_records.h"

/* Starts zeroed. */
struct report_series {
    struct map by_name; /* by the hash of the name without its numbers */
    double seconds;     /* in calls, of the busiest process */
    int relay;          /* 0 until there is a file; negative if this process is on its own */
};

/* False if memory is short. */
bool report_series_add(struct report_series *all, const struct report_head *head, const char *file_name,
                       const struct report *report);

/* Prints the table, or leaves its figures to a process that ends later. Then frees them. */
void report_series_end(struct report_series *all);
void report_series_free(struct report_series *all);

#endif
