#include "aggregation/read/file_reads.h"

#include "aggregation/store/store.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Twice the slots of HDF5's default chunk cache. */
enum { RECENT_CHUNKS = 1024 };

struct file_reads {
    struct meeting *meeting; /* NULL for a team of one */
    uint64_t number;         /* tells the file from the team's others, on every rank */
    bool several_hosts;
    struct recent_chunk {
        uint64_t contents;
        uint64_t chunk;
        struct extent extent;
    } * recent; /* NULL until the first read */
};

bool file_reads_start(struct file *file, struct failure *failure)
{
    struct file_reads *reads = failure_calloc(failure, 1, sizeof *reads);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    uint64_t hosts[] = {hash_text(host), ~hash_text(host)};
    if (team_agree_on_max(&file->team, hosts, COUNT_OF(hosts), failure) && reads && file->team.size > 1)
        reads->meeting = meeting_join(&file->engine->meetings, &file->team, MEETING_FOR_SHARING, failure);
    if (failure->failed || !reads) {
        free(reads);
        return false;
    }
    reads->number = reads->meeting ? meeting_joins(reads->meeting) : 0;
    reads->several_hosts = hosts[0] != ~hosts[1];
    file->reads = reads;
    file_note_change(file);
    if (file->team.size > 1)
        file_count_threads(file); /* an independent read could not */
    return true;
}

void file_reads_stop(struct file *file)
{
    struct file_reads *reads = file->reads;

    if (!reads)
        return;
    if (reads->meeting) {
        meeting_attend_all(reads->meeting, NULL, 0);
        meeting_leave(reads->meeting);
    }
    free(reads->recent);
    free(reads);
    file->reads = NULL;
}

bool file_reads_locate(const struct dataset *dataset, uint64_t chunk, bool may_recall, struct extent *extent,
                       bool *recent, struct failure *failure)
{
    struct file_reads *reads = dataset->file->reads;

    if (!reads->recent && !(reads->recent = failure_calloc(failure, RECENT_CHUNKS, sizeof *reads->recent)))
        return false;
    struct recent_chunk *slot = &reads->recent[(hash_mix(0, dataset->address) + chunk) % RECENT_CHUNKS];
    *recent = slot->contents == dataset->contents && slot->chunk == chunk;
    if (*recent && may_recall && dataset->keeps_chunks) {
        *extent = slot->extent;
        return true;
    }
    const struct store *store = store_of(dataset);
    if (!(store->measure ? store->measure : store->locate)(dataset, chunk, extent, failure))
        return false;
    *slot = (struct recent_chunk){dataset->contents, chunk, *extent};
    return true;
}

struct read_votes file_reads_meet(struct file *file, const struct dataset *dataset, uint64_t own_nanoseconds,
                                  uint64_t chunk_nanoseconds)
{
    enum { DATASET, NOT_DATASET, OWN_TIME, CHUNK_TIME, VOTES };
    const struct file_reads *reads = file->reads;

    if (!reads->meeting)
        return (struct read_votes){.none_routes = !dataset};

    const uint64_t seed = dataset ? hash_mix(hash_mix(0, reads->number), dataset->address) : 0;
    const uint64_t identity = dataset ? grid_hash(&dataset->grid, seed, dataset->grid.extent) >> 1 | 1 : 0;
    uint64_t votes[VOTES] = {identity, INT64_MAX - identity, own_nanoseconds, chunk_nanoseconds};
    const struct meeting_wait wait = {file->settings.wait_nanoseconds, own_nanoseconds};

    /* A missed meeting costs only speed. In the end a rank waits no longer than its own decoding takes. */
    if (meeting_attend(reads->meeting, MEETING_READ, wait, votes, VOTES) != MEETING_HELD)
        return (struct read_votes){0};
    return (struct read_votes){votes[DATASET] == 0,
                               votes[DATASET] != 0 && votes[DATASET] == INT64_MAX - votes[NOT_DATASET],
                               reads->several_hosts, votes[OWN_TIME], votes[CHUNK_TIME]};
}
