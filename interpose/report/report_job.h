/* The job's report: each closed file goes into the JSON at once, or into one table for the end of the job. */
#ifndef INTERPOSE_REPORT_REPORT_JOB_H
#define INTERPOSE_REPORT_REPORT_JOB_H

#include "interpose/report/report_records.h"

/* On a file's rank 0, with the figures of all its ranks. One thread at a time. */
void report_job_add(const struct report *report, const char *file_name, int ranks,
                    const struct settings *settings);

/* Prints the table, or leaves its figures to a process that ends later. It runs by itself at the exit. */
void report_job_end(void);

#endif
