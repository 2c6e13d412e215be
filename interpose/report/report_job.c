#include "interpose/report/report_job.h"

#include "interpose/report/report_file.h"
#include "interpose/report/report_series.h"
#include "support/log.h"
#include "support/settings/name_pattern.h"
#include "support/text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct job {
    _Atomic pid_t process;
    struct report_series series; /* its `seconds` count the files that got a line too */
    bool has_datasets;
} job;
static struct note {
    const char *word;
    _Atomic pid_t process;
    char cause[FAILURE_CAUSE_BYTES];
} notes[] = {[NO_GAIN_HDF5] = {.word = "unsupported-hdf5"},
             [NO_GAIN_MPI] = {.word = "unsupported-mpi"},
             [NO_GAIN_SERIAL_OFF] = {.word = "serial-off"}};
static bool exiting;

/* A forked child does not report its parent's files. */
static void lock_job(void)
{
    pthread_mutex_lock(&lock);
    if (job.process != getpid()) {
        report_series_free(&job.series);
        job = (struct job){.process = getpid()};
    }
}

/* Of `file`, or else of `note`. */
static bool append_line(const char *path, struct report_summary *file, const struct note *note)
{
    struct text_draft draft;

    if (!text_draft_open(&draft))
        return false;
    if (file)
        report_line_of_file(draft.out, file, job.series.seconds);
    else
        report_line_of_no_gain(draft.out, note->word, note->cause);
    const bool is_whole = text_draft_close(&draft);
    if (is_whole)
        report_file_append(path, draft.text);
    free(draft.text);
    return is_whole;
}

void report_job_add(const struct report *report, const char *file_name, const struct team *team,
                    const struct settings *settings)
{
    const char *path = settings->report.path;
    struct report_summary file = {file_name, .head = {.ranks = team->size,
                                                      .openings = 1,
                                                      .is_temporary = name_pattern_is_temporary(file_name),
                                                      .is_serial = !team->comm,
                                                      .defer = settings->defer,
                                                      .writers_own = settings->owner == OWNER_WRITER,
                                                      .compresses = settings->compress.codec != COMPRESS_NONE,
                                                      .compress_min_bytes = settings->compress_min_bytes}};
    bool added = report_records_list(report, &file);

    lock_job();
    job.series.seconds += file.totals.seconds;
    job.has_datasets |= file.row_count > 0;
    if (added && !*path)
        added = report_series_add(&job.series, &file.head, file_name, report);
    else if (added && file.row_count > 0)
        added = append_line(path, &file, NULL);
    if (exiting)
        report_series_end(&job.series);
    pthread_mutex_unlock(&lock);
    if (!added)
        log_warning("no report for %s: out of memory", text_word(file_name).text);
    free(file.rows);
}

void report_note_no_gain(enum no_gain reason, const char *cause)
{
    if (atomic_exchange(&notes[reason].process, getpid()) != getpid())
        snprintf(notes[reason].cause, sizeof notes[reason].cause, "%s", cause);
}

/* Rank 0 speaks for a job whose ranks have all gained nothing. */
void report_job_end(void)
{
    const struct note *note = NULL;
    struct settings settings;

    for (size_t i = COUNT_OF(notes); i-- > 0;)
        note = notes[i].process == getpid() ? &notes[i] : note;
    if (!note && job.process != getpid())
        return;
    settings_read(&settings, environ, NULL, NULL);
    lock_job();
    if (note && !job.has_datasets && *settings.report.path && !settings.disable && log_rank() == 0)
        append_line(settings.report.path, NULL, note);
    report_series_end(&job.series);
    pthread_mutex_unlock(&lock);
}

/* After the handlers of exit(), in which HDF5 closes the files that are left. */
__attribute__((destructor)) static void at_exit(void)
{
    exiting = true;
    report_job_end();
}
