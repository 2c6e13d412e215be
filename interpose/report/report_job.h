/* This process's report: each closed file gets a line at once, or a place in one table for the job's end. */
#ifndef INTERPOSE_REPORT_REPORT_JOB_H
#define INTERPOSE_REPORT_REPORT_JOB_H

#include "interpose/report/report_records.h"

/* On a file's rank 0, with the figures of all its ranks. */
void report_job_add(const struct report *report, const char *file_name, const struct team *team,
                    const struct settings *settings);

/* It runs by itself at the exit. */
void report_job_end(void);

#endif
