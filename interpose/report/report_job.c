#include "interpose/report/report_job.h"

#include "interpose/report/report_relay.h"
#include "interpose/report/report_store.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What may differ between the names of one series of files. */
#define NUMBER "0123456789*"

/* Plain bytes. It travels between processes, followed by the name and the records. */
struct series_head {
    struct report_circumstances circumstances;
    int ranks;
    bool is_pattern;
    bool incomplete;
    uint64_t openings;
    uint64_t record_count;
    double process_seconds; /* on all the files of the process that sent it */
};

/* Every opening of the files whose names differ only in numbers. */
struct series {
    struct series_head head;
    struct report report;
    char name[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct job {
    pid_t process;
    struct map series; /* by the hash of the name without its numbers */
    double seconds;
    int relay; /* 0 until there is a series; negative if this process is on its own */
} job;
static bool exiting;

static uint64_t hash_without_numbers(const char *name)
{
    uint64_t hash = 0;

    for (; *name; name += larger(strspn(name, NUMBER), 1))
        hash = hash_mix(hash, strchr(NUMBER, *name) ? 0 : (unsigned char)*name);
    return hash;
}

/* Puts a star for each number that is another in `name`. The pattern never grows. */
static void widen(struct series *series, const char *name)
{
    char *out = series->name;

    for (const char *old = series->name; *old && *name;) {
        const size_t old_bytes = larger(strspn(old, NUMBER), 1), bytes = larger(strspn(name, NUMBER), 1);
        if (old_bytes == bytes && memcmp(old, name, bytes) == 0) {
            out = (char *)memmove(out, old, bytes) + bytes;
        } else {
            *out++ = '*';
            series->head.is_pattern = true;
        }
        old += old_bytes;
        name += bytes;
    }
    *out = '\0';
}

/* NULL if memory is short. */
static struct series *enter(const struct series_head *head, const char *name)
{
    const uint64_t key = hash_without_numbers(name);
    struct series *series = map_get(&job.series, key);

    if (series) {
        widen(series, name);
        series->head.is_pattern |= head->is_pattern;
        series->head.openings += head->openings;
        series->head.ranks = head->ranks > series->head.ranks ? head->ranks : series->head.ranks;
    } else if ((series = calloc(1, sizeof *series + strlen(name) + 1))) {
        series->head = *head;
        memcpy(series->name, name, strlen(name) + 1);
        if (!map_add(&job.series, key, series, NULL)) {
            free(series);
            return NULL;
        }
    }
    if (series)
        series->report.incomplete |= head->incomplete;
    return series;
}

static void free_series(void *series)
{
    report_records_free(&((struct series *)series)->report);
    free(series);
}

/* The text that `form` gives, for free(); or NULL. Its numbers do not follow the program's locale. */
static char *compose(bool (*form)(FILE *, void *), void *subject, size_t *text_bytes)
{
    char *text = NULL;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return NULL;

    FILE *out = open_memstream(&text, text_bytes);
    if (out) {
        locale_t program_locale = uselocale(c_locale);
        bool failed = !form(out, subject) || ferror(out);
        uselocale(program_locale);
        if (fclose(out) != 0 || failed) {
            free(text);
            text = NULL;
        }
    }
    freelocale(c_locale);
    return text;
}

static bool summarise(struct report_summary *summary, const struct series_head *head, const char *name,
                      const struct report *report)
{
    *summary = (struct report_summary){name, head->is_pattern, head->circumstances, head->ranks,
                                       .totals.openings = head->openings};
    return report_records_list(report, summary);
}

static void add_totals(struct report_totals *sum, const struct report_totals *more)
{
    sum->bytes_in += more->bytes_in;
    sum->bytes_out += more->bytes_out;
    sum->forwarded_bytes += more->forwarded_bytes;
    sum->avoidable_bytes += more->avoidable_bytes;
    for (int activity = 0; activity < ACTIVITIES; activity++)
        sum->call_seconds[activity] += more->call_seconds[activity];
}

static bool form_table(FILE *out, void *unused)
{
    struct report_summary *files = calloc(job.series.count, sizeof *files);
    struct report_totals totals = {.seconds = job.seconds};
    size_t count = 0;
    bool listed = files;

    (void)unused;
    for (size_t i = 0; listed && i < job.series.capacity; i++) {
        const struct series *series = job.series.slots[i].value;
        if (!series)
            continue;
        listed = summarise(&files[count], &series->head, series->name, &series->report);
        add_totals(&totals, &files[count].totals);
        if (files[count].row_count > 0)
            count++;
        else
            free(files[count].rows);
    }
    if (listed && count > 0)
        report_table(out, files, count, &totals, report_store_elapsed_seconds());
    while (count > 0)
        free(files[--count].rows);
    free(files);
    return listed;
}

static bool form_parcel(FILE *out, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < job.series.capacity; i++) {
        struct series *series = job.series.slots[i].value;
        if (!series)
            continue;
        series->head.record_count = series->report.nodes.count;
        series->head.incomplete = series->report.incomplete;
        series->head.process_seconds = job.seconds;
        fwrite(&series->head, sizeof series->head, 1, out);
        fwrite(series->name, strlen(series->name) + 1, 1, out);
        for (const struct report_node *node = series->report.first; node; node = node->next) {
            fwrite(&node->record, sizeof node->record, 1, out);
            fwrite(node->path, strlen(node->path) + 1, 1, out);
        }
    }
    return true;
}

/* Copies out the next item, and gives the text that follows it; or NULL at the end. */
static const char *take(const char **at, const char *end, void *item, size_t bytes)
{
    const char *last =
        (size_t)(end - *at) > bytes ? memchr(*at + bytes, '\0', (size_t)(end - *at) - bytes) : NULL;
    if (!last)
        return NULL;

    const char *text = *at + bytes;
    memcpy(item, *at, bytes);
    *at = last + 1;
    return text;
}

static void unpack_parcels(const char *at, const char *end)
{
    struct series_head head;
    struct report_record record;

    for (const char *name, *path; (name = take(&at, end, &head, sizeof head));) {
        struct series *series = enter(&head, name);
        job.seconds = head.process_seconds > job.seconds ? head.process_seconds : job.seconds;
        for (uint64_t i = 0; i < head.record_count && (path = take(&at, end, &record, sizeof record)); i++)
            if (series)
                report_records_add(&series->report, &record, path, OTHER_PROCESS);
    }
}

/* If the figures can be handed on, this process is left with none, or with those of all. */
static void relay(void)
{
    size_t bytes = 0;
    char *parcel = compose(form_parcel, NULL, &bytes);
    const bool handed_on = parcel && report_relay_hand_on(job.relay, parcel, bytes);

    free(parcel);
    if (handed_on)
        map_free(&job.series, free_series);
    char *parcels = report_relay_leave(job.relay, &bytes);
    if (parcels)
        unpack_parcels(parcels, parcels + bytes);
    free(parcels);
}

static void end_job(void)
{
    if (job.relay > 0)
        relay();
    if (job.series.count > 0) {
        char *table = compose(form_table, NULL, &(size_t){0});
        if (table)
            report_store_print(table);
        else
            log_warning("no report: out of memory");
        free(table);
    }
    map_free(&job.series, free_series);
    job = (struct job){0};
}

void report_job_end(void)
{
    if (job.process != getpid())
        return;
    pthread_mutex_lock(&lock);
    end_job();
    pthread_mutex_unlock(&lock);
}

/* After the handlers of exit(), in which HDF5 closes the files that are left. */
__attribute__((destructor)) static void at_exit(void)
{
    exiting = true;
    report_job_end();
}

static bool keep_for_table(const struct report *report, const struct series_head *head, const char *name)
{
    struct series *series = enter(head, name);

    for (const struct report_node *node = report->first; series && node; node = node->next)
        if (!node->record.renamed_hash)
            report_records_add(&series->report, &node->record, node->path, LATER_OPENING);
    if (exiting)
        end_job();
    else if (job.relay == 0)
        job.relay = report_relay_join();
    return series;
}

static bool form_json(FILE *out, void *summary)
{
    report_json(out, summary);
    return true;
}

static bool store_json(struct report_summary *summary, const char *path)
{
    struct failure failure = {0};
    char *text = compose(form_json, summary, &(size_t){0});

    if (text && !report_store_add(path, text, &summary->totals, job.seconds, &failure))
        log_warning("cannot write H5SLUICE_REPORT file %s: %s", text_word(path).text, failure.cause);
    const bool composed = text;
    free(text);
    return composed;
}

void report_job_add(const struct report *report, const char *file_name, int ranks,
                    const struct settings *settings)
{
    const struct series_head head = {
        .circumstances = {settings->defer, settings->owner == OWNER_WRITER, settings->compress_min_bytes},
        .ranks = ranks,
        .incomplete = report->incomplete,
        .openings = 1};
    struct report_summary summary;

    pthread_mutex_lock(&lock);
    if (job.process != getpid()) { /* a forked child does not report its parent's files */
        map_free(&job.series, free_series);
        job = (struct job){.process = getpid()};
    }
    bool added = summarise(&summary, &head, file_name, report);
    job.seconds += summary.totals.seconds;
    if (added && !*settings->report.path)
        added = keep_for_table(report, &head, file_name);
    else if (added && summary.row_count > 0)
        added = store_json(&summary, settings->report.path);
    pthread_mutex_unlock(&lock);
    if (!added)
        log_warning("no report for %s: out of memory", text_word(file_name).text);
    free(summary.rows);
}
