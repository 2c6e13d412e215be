#include "aggregation/read/file_reads.h"

#include "aggregation/store/store.h"
#include "support/mpi/meeting.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* Twice the slots of HDF5's default chunk cache. */
enum { RECENT_CHUNKS = 1024 };

/*
 * A missed meeting costs only speed, so each wait that runs out shortens all later ones for good. In the end
 * a rank waits no longer than its own decoding takes.
 */
enum { HALVINGS_PER_MISS = 3, MOST_HALVINGS = 63 };

/* The files of one team share it, since MPI may have few communicators to give. */
struct meeting_place {
    MPI_Comm team_comm;
    size_t users;
    uint64_t arrivals; /* of files, so far */
    bool several_hosts;
    struct meeting meeting;
    struct meeting_place *next;
};

struct file_reads {
    struct meeting_place *place; /* NULL for a team of one */
    uint64_t number;             /* tells the file from the team's others, on every rank */
    struct recent_chunk {
        uint64_t contents;
        uint64_t chunk;
        struct extent extent;
    } * recent; /* NULL until the first read */
};

static struct meeting_place **link_to_place(const struct file *file)
{
    struct meeting_place **link = &file->engine->meeting_places;

    while (*link && (*link)->team_comm != file->team.comm)
        link = &(*link)->next;
    return link;
}

/* Collective. NULL on every rank or on none. */
static struct meeting_place *make_place(const struct team *team, struct failure *failure)
{
    struct meeting_place *place = failure_calloc(failure, 1, sizeof *place);
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    uint64_t hosts[] = {hash_text(host), ~hash_text(host)};
    if (team_agree_on_max(team, hosts, COUNT_OF(hosts), failure) && place)
        team_form(&place->meeting.team, team->comm, failure);
    if (!team_agree(team, failure) || !place) {
        free(place);
        return NULL;
    }
    place->team_comm = team->comm;
    place->several_hosts = hosts[0] != ~hosts[1];
    return place;
}

bool file_reads_start(struct file *file, struct failure *failure)
{
    struct file_reads *reads = failure_calloc(failure, 1, sizeof *reads);
    struct meeting_place **link = link_to_place(file);

    if (team_agree(&file->team, failure) && file->team.size > 1 && !*link)
        *link = make_place(&file->team, failure);
    if (failure->failed || !reads) {
        free(reads);
        return false;
    }
    if (file->team.size > 1) {
        reads->place = *link;
        reads->place->users++;
        reads->number = ++reads->place->arrivals;
    }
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
    if (reads->place)
        meeting_attend(&reads->place->meeting, MEETING_OF_ALL, 0, NULL, 0);
    if (reads->place && --reads->place->users == 0) {
        *link_to_place(file) = reads->place->next;
        team_disband(&reads->place->meeting.team);
        free(reads->place);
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

struct turnout file_reads_meet(struct file *file, const struct dataset *dataset, uint64_t own_nanoseconds,
                               uint64_t chunk_nanoseconds)
{
    enum { DATASET, NOT_DATASET, OWN_TIME, CHUNK_TIME, VOTES };
    struct meeting_place *place = file->reads->place;
    const uint64_t longest = file->settings.wait_nanoseconds;
    unsigned *halvings = &file->engine->wait_halvings;

    if (!place || longest == 0)
        return (struct turnout){.none_routes = !place && !dataset};

    const uint64_t seed = dataset ? hash_mix(hash_mix(0, file->reads->number), dataset->address) : 0;
    const uint64_t identity = dataset ? grid_hash(&dataset->grid, seed, dataset->grid.extent) >> 1 | 1 : 0;
    uint64_t votes[VOTES] = {identity, INT64_MAX - identity, own_nanoseconds, chunk_nanoseconds};
    const enum meeting_outcome outcome =
        meeting_attend(&place->meeting, MEETING_READ,
                       larger(longest >> *halvings, smaller(longest, own_nanoseconds)), votes, VOTES);

    if (outcome == MEETING_TIMED_OUT)
        *halvings = (unsigned)smaller(*halvings + HALVINGS_PER_MISS, MOST_HALVINGS);
    if (outcome != MEETING_HELD)
        return (struct turnout){0};
    return (struct turnout){votes[DATASET] == 0,
                            votes[DATASET] != 0 && votes[DATASET] == INT64_MAX - votes[NOT_DATASET],
                            place->several_hosts, votes[OWN_TIME], votes[CHUNK_TIME]};
}
