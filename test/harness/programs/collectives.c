#include "collectives.h"

#include <dlfcn.h>
#include <inttypes.h>

struct event {
    char name[32];
    int64_t value, root;
};

static struct {
    bool watching;
    MPI_Comm comm;
    MPI_Group group;
    struct event *events;
    size_t count, room;
    int depth; /* above 0 inside MPI, whose I/O layer may make collective calls among some of the ranks */
} record;

void collectives_watch(MPI_Comm comm)
{
    if (record.watching) {
        PMPI_Group_free(&record.group);
        PMPI_Comm_free(&record.comm);
    }
    /* On the program's own communicator, a comparison could pair up with a stray call. */
    PMPI_Comm_dup(comm, &record.comm);
    PMPI_Comm_group(comm, &record.group);
    record.watching = true;
    record.count = 0;
}

static void add(const char *name, int64_t value, int root)
{
    if (record.count == record.room) {
        record.room = 2 * record.room + 256;
        record.events = reallocarray(record.events, record.room, sizeof *record.events);
        EXPECT(record.events);
    }
    struct event *event = &record.events[record.count++];

    *event = (struct event){.value = value, .root = root};
    strncpy(event->name, name, sizeof event->name - 1);
}

void collectives_note(const char *name, int64_t value)
{
    add(name, value, 0);
}

size_t collectives_count(const char *name)
{
    size_t count = 0;

    for (size_t i = 0; i < record.count; i++)
        count += strcmp(record.events[i].name, name) == 0;
    return count;
}

static bool records_agree(void)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < record.count * sizeof *record.events; i += sizeof digest) {
        uint64_t word;

        memcpy(&word, (const char *)record.events + i, sizeof word);
        digest = scramble(digest + word + 1);
    }
    uint64_t common_bits[2] = {digest, ~digest};
    PMPI_Allreduce(MPI_IN_PLACE, common_bits, 2, MPI_UINT64_T, MPI_BAND, record.comm);
    return common_bits[0] == ~common_bits[1];
}

/* Collective. Every record ends in the same mark, so two that differ do so within the shorter. */
static const char *describe_difference(void)
{
    static char text[256];
    int rank = rank_in(record.comm);
    uint64_t count = record.count;
    size_t i = 0;

    PMPI_Bcast(&count, 1, MPI_UINT64_T, 0, record.comm);
    struct event *firsts = allocate(count * sizeof *firsts);
    if (rank == 0)
        memcpy(firsts, record.events, count * sizeof *firsts);
    PMPI_Bcast(firsts, (int)(count * sizeof *firsts), MPI_BYTE, 0, record.comm);
    while (i < count && memcmp(&firsts[i], &record.events[i], sizeof *firsts) == 0)
        i++;
    if (i < count)
        snprintf(text, sizeof text, "event %zu is %s (%" PRId64 ") on rank %d but %s (%" PRId64 ") on rank 0",
                 i, record.events[i].name, record.events[i].value, rank, firsts[i].name, firsts[i].value);
    free(firsts);
    return i < count ? text : NULL;
}

const char *collectives_compare(void)
{
    EXPECT(record.watching);
    collectives_note("the end", 0);
    const char *difference = records_agree() ? NULL : describe_difference();

    record.count = 0;
    return difference;
}

/* Frees the group. */
static bool is_watched_group(MPI_Group group)
{
    int likeness = MPI_UNEQUAL;

    PMPI_Group_compare(group, record.group, &likeness);
    PMPI_Group_free(&group);
    return likeness == MPI_IDENT;
}

static bool is_watched_comm(MPI_Comm comm)
{
    MPI_Group group;

    return PMPI_Comm_group(comm, &group) == MPI_SUCCESS && is_watched_group(group);
}

static bool is_watched_file(MPI_File file)
{
    MPI_Group group;

    return PMPI_File_get_group(file, &group) == MPI_SUCCESS && is_watched_group(group);
}

static int64_t bytes_of(int count, MPI_Datatype type)
{
    int type_bytes = 0;

    PMPI_Type_size(type, &type_bytes);
    return (int64_t)count * type_bytes;
}

/* `value` and `root` must be the same on all ranks. The call goes on to whatever is preloaded. */
#define RECORDED(name, parameters, arguments, is_watched, value, root) \
    int name parameters                                                \
    {                                                                  \
        static __typeof__(name) *next;                                 \
                                                                       \
        if (!next)                                                     \
            next = dlsym(RTLD_NEXT, #name);                            \
        EXPECT(next);                                                  \
        if (record.watching && record.depth == 0 && (is_watched))      \
            add(#name, value, root);                                   \
        record.depth++;                                                \
        int result = next arguments;                                   \
        record.depth--;                                                \
        return result;                                                 \
    }
#define ON_COMM(name, parameters, arguments, value, root) \
    RECORDED(name, parameters, arguments, is_watched_comm(comm), value, root)
#define ON_FILE(name, parameters, arguments, value) \
    RECORDED(name, parameters, arguments, is_watched_file(file), value, 0)

#define SENT const void *sent, int sent_count, MPI_Datatype sent_type
#define RECEIVED void *received, int count, MPI_Datatype type
#define RECEIVED_UNEVENLY void *received, const int counts[], const int places[], MPI_Datatype type

ON_COMM(MPI_Barrier, (MPI_Comm comm), (comm), 0, 0)
ON_COMM(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request), (comm, request), 0, 0)
ON_COMM(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *copy), (comm, copy), 0, 0)
ON_COMM(MPI_Bcast, (RECEIVED, int root, MPI_Comm comm), (received, count, type, root, comm),
        bytes_of(count, type), root)
ON_COMM(MPI_Allreduce, (const void *sent, RECEIVED, MPI_Op operation, MPI_Comm comm),
        (sent, received, count, type, operation, comm), bytes_of(count, type), 0)
ON_COMM(MPI_Allgather, (SENT, RECEIVED, MPI_Comm comm),
        (sent, sent_count, sent_type, received, count, type, comm), bytes_of(count, type), 0)
ON_COMM(MPI_Allgatherv, (SENT, RECEIVED_UNEVENLY, MPI_Comm comm),
        (sent, sent_count, sent_type, received, counts, places, type, comm), 0, 0)
ON_COMM(MPI_Gather, (SENT, RECEIVED, int root, MPI_Comm comm),
        (sent, sent_count, sent_type, received, count, type, root, comm), 0, root)
ON_COMM(MPI_Gatherv, (SENT, RECEIVED_UNEVENLY, int root, MPI_Comm comm),
        (sent, sent_count, sent_type, received, counts, places, type, root, comm), 0, root)
ON_COMM(MPI_Scatterv,
        (const void *sent, const int counts[], const int places[], MPI_Datatype sent_type, RECEIVED, int root,
         MPI_Comm comm),
        (sent, counts, places, sent_type, received, count, type, root, comm), 0, root)
ON_COMM(MPI_File_open, (MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *file),
        (comm, path, mode, info, file), mode, 0)

RECORDED(MPI_File_close, (MPI_File * file), (file), is_watched_file(*file), 0, 0)
ON_FILE(MPI_File_sync, (MPI_File file), (file), 0)
ON_FILE(MPI_File_set_size, (MPI_File file, MPI_Offset bytes), (file, bytes), bytes)
ON_FILE(MPI_File_set_atomicity, (MPI_File file, int atomic), (file, atomic), atomic)
ON_FILE(MPI_File_set_view,
        (MPI_File file, MPI_Offset at, MPI_Datatype unit, MPI_Datatype layout, const char *form,
         MPI_Info info),
        (file, at, unit, layout, form, info), 0)
ON_FILE(MPI_File_read_at_all, (MPI_File file, MPI_Offset at, RECEIVED, MPI_Status *status),
        (file, at, received, count, type, status), 0)
ON_FILE(MPI_File_write_at_all, (MPI_File file, MPI_Offset at, SENT, MPI_Status *status),
        (file, at, sent, sent_count, sent_type, status), 0)
