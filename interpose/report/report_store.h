/* Where reports go: to stderr, or into one JSON document that all communicators of a job share. */
#ifndef INTERPOSE_REPORT_REPORT_STORE_H
#define INTERPOSE_REPORT_REPORT_STORE_H

#include "interpose/report/report_summary.h"
#include "support/failure.h"

#include <stdbool.h>

/* In one write, so that other ranks' lines do not fall into it. */
void report_store_print(const char *table);

/*
 * Adds `file_object` to the "files" of the document at `path`, or starts a new document if the one
 * there is an earlier job's. Any number of processes may do so at once. The path holds a whole document
 * at every moment, and keeps the old one on failure. A pipe or a device gets a document for each call.
 * The job's totals gain the file's. Its time is the longest that any process has spent on all its files.
 */
bool report_store_add(const char *path, const char *file_object, const struct report_totals *totals,
                      double process_seconds, struct failure *failure);

/* Since this process started. */
double report_store_elapsed_seconds(void);

#endif
