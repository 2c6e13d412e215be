#include "interpose/report/report.h"

#include "interpose/report/report_job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Messages live on the stack, so a rank without memory can still receive all that is sent to it. */
enum { BATCH_BYTES = 2 * REPORT_MAX_PATH_BYTES };

struct batch {
    size_t used_bytes;
    bool last;
    bool incomplete;
    char records[BATCH_BYTES];
};

struct report *report_create(void)
{
    return calloc(1, sizeof(struct report));
}

static struct report_record *record_of(struct report *report, const char *path)
{
    return report ? report_records_find(report, hash_text(path), path) : NULL;
}

struct report_entry *report_entry(struct report *report, const char *path)
{
    struct report_record *record = record_of(report, path);
    return record ? &record->figures.sum : NULL;
}

void report_rename(struct report *report, const char *old_path, const char *path)
{
    struct report_record *old = record_of(report, old_path), *renamed = record_of(report, path);
    if (old && renamed && old != renamed)
        old->renamed_hash = renamed->path_hash;
}

static void send_batch(const struct batch *batch, const struct team *team, int parent)
{
    size_t bytes = offsetof(struct batch, records) + batch->used_bytes;
    mpi.Send(batch, (int)bytes, mpi.byte, parent, TAG_REPORT, team->comm);
}

static void send_records(const struct report *report, const struct team *team, int parent)
{
    struct batch batch;
    memset(&batch, 0, offsetof(struct batch, records));

    for (const struct report_node *node = report->first; node; node = node->next) {
        size_t path_bytes = strlen(node->path) + 1;
        if (batch.used_bytes + sizeof node->record + path_bytes > BATCH_BYTES) {
            send_batch(&batch, team, parent);
            batch.used_bytes = 0;
        }
        memcpy(mempcpy(batch.records + batch.used_bytes, &node->record, sizeof node->record), node->path,
               path_bytes);
        batch.used_bytes += sizeof node->record + path_bytes;
    }
    batch.last = true;
    batch.incomplete = report->incomplete;
    send_batch(&batch, team, parent);
}

static void receive_records(struct report *report, const struct team *team, int child)
{
    struct batch batch;
    do {
        if (mpi.Recv(&batch, (int)sizeof batch, mpi.byte, child, TAG_REPORT, team->comm, MPI_STATUS_IGNORE) !=
            MPI_SUCCESS) {
            report->incomplete = true;
            return;
        }
        for (const char *at = batch.records; at < batch.records + batch.used_bytes;) {
            struct report_record record;
            const char *path = at + sizeof record;
            memcpy(&record, at, sizeof record);
            report_records_add(report, &record, path, OTHER_RANKS);
            at = path + strlen(path) + 1;
        }
        report->incomplete |= batch.incomplete;
    } while (!batch.last);
}

/* Collective. A binomial tree: a rank hears from at most log2(size) others, and holds a dataset once. */
static void merge_at_rank_0(struct report *report, const struct team *team)
{
    report_records_apply_renames(report);
    report_records_start(report);

    for (int64_t distance = 1; distance < team->size; distance *= 2) {
        if (team->rank & distance) {
            send_records(report, team, (int)(team->rank - distance));
            return;
        }
        if (team->rank + distance < team->size)
            receive_records(report, team, (int)(team->rank + distance));
    }

    /* A rank that only helped to commit a dataset knows it by its old path. */
    report_records_apply_renames(report);
}

void report_finish(struct report *report, const struct team *team, const char *file_name,
                   const struct settings *settings)
{
    int saved_errno = errno;
    struct report stand_in = {.incomplete = true};
    struct report *merged = report ? report : &stand_in;

    if (settings->report.wanted) {
        merge_at_rank_0(merged, team);
        if (team->rank == 0)
            report_job_add(merged, file_name, team, settings);
    }
    report_records_free(merged);
    free(report);
    errno = saved_errno;
}
