/* This process's place in the MPI job, and the ways in which the benchmark stops. */
#ifndef TOOLS_BENCH_JOB_H
#define TOOLS_BENCH_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PROGRAM "h5sluice-bench"

enum { EXIT_USAGE = 2 };

extern int job_rank;
extern int job_ranks;

/* Collective. */
void job_start(void);
_Noreturn void job_finish(int status);

/* Before job_start(): what the job launcher's environment says. */
bool job_is_first_rank(void);

/* Before job_start(): prints the cause and exits with EXIT_USAGE. */
_Noreturn void job_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Collective. Unless `holds` on every rank, the first at fault prints the cause and all exit. */
void job_require(bool holds, int status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Names the work in hand for job_abort(), and on a terminal shows it as progress. "" erases it. */
void job_announce(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a failure that other ranks may not share: prints the cause and ends the job. */
_Noreturn void job_abort(const char *cause);

/* Gives the result of an HDF5 call, or ends the job if it is negative. */
#define CHECKED(call) job_checked((call), #call " failed")
int64_t job_checked(int64_t result, const char *cause);

/* Zeroed memory, or the end of the job. */
void *job_allocate(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* Collective. The largest of the ranks' values. */
double job_largest(double value);

#endif
