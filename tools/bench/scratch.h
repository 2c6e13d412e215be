/* The directory that holds the benchmark's files. It goes when the job ends or is interrupted. */
#ifndef TOOLS_BENCH_SCRATCH_H
#define TOOLS_BENCH_SCRATCH_H

enum scratch_file { SCRATCH_DATA, SCRATCH_PLAIN, SCRATCH_REPORT, SCRATCH_FILES };

/* Collective. Makes a new directory in `parent`, and checks that every rank sees it. */
void scratch_create(const char *parent);

const char *scratch_path(enum scratch_file file);

/* Collective. Removes the files, so that no timed write pays for truncating the last. */
void scratch_empty(void);

#endif
