#include "aggregation/deferred/journal/journal_state.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "filters/crc32.h"
#include "support/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "h5sluice"
enum { FORMAT_VERSION = 1 };

static uint32_t checksum_of(const struct journal_state *state)
{
    const size_t skipped = offsetof(struct journal_state, ranks);
    return crc32_of(0, (const char *)state + skipped, sizeof *state - skipped);
}

static void map(struct journal *journal, int fd)
{
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

    if (mapping != MAP_FAILED) {
        madvise(mapping, 1, MADV_DONTFORK);
        journal->mapping = mapping;
    }
}

/*
 * A mapping keeps the lock once the descriptor is closed. On a file system without locks every folder counts
 * as free: two jobs cannot write one file anyway.
 */
static bool lock(struct journal *journal, int fd, int kind)
{
    if (flock(fd, kind | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;
    map(journal, fd);
    return true;
}

void journal_state_attach(struct journal *journal)
{
    const int fd = journal_files_get(journal, 0, JOURNAL_STATE, NULL);

    if (fd >= 0 && !journal->mapping)
        map(journal, fd);
    journal_files_close(journal);
}

void journal_state_unlock(struct journal *journal)
{
    if (journal->mapping)
        munmap(journal->mapping, 1);
    journal->mapping = NULL;
}

bool journal_state_write(struct journal *journal, struct journal_state *state, struct failure *failure)
{
    memcpy(state->magic, MAGIC, sizeof state->magic);
    state->version = FORMAT_VERSION;
    state->checksum = checksum_of(state);
    const bool written = journal_files_write(journal_files_get(journal, 0, JOURNAL_STATE, failure), 0, state,
                                             sizeof *state, failure);

    /* Closing is what makes NFS send it. */
    if (journal->uncached)
        journal_files_close(journal);
    return written;
}

bool journal_state_create(struct journal *journal, struct failure *failure)
{
    const int fd = journal_files_own(journal, JOURNAL_STATE, failure);

    if (fd >= 0)
        lock(journal, fd, LOCK_EX);
    return fd >= 0 && journal_state_write(journal, &journal->state, failure);
}

static bool read_checked(int fd, struct journal_state *state, struct failure *failure)
{
    if (!journal_files_read(fd, 0, state, offsetof(struct journal_state, ranks), failure))
        return false;
    const bool has_magic = memcmp(state->magic, MAGIC, sizeof state->magic) == 0;
    if (has_magic && state->version != FORMAT_VERSION)
        return FAILURE_AS(failure, FAILURE_UNSUPPORTED,
                          "the journals are of version %" PRIu32 ", and this h5sluice reads version %d",
                          state->version, FORMAT_VERSION);
    return journal_files_read(fd, 0, state, sizeof *state, failure) &&
           ((has_magic && state->checksum == checksum_of(state) && state->ranks <= INT_MAX) ||
            FAILURE_AS(failure, FAILURE_DAMAGED, "the state of the journals is damaged"));
}

enum state_verdict journal_state_take(struct journal *journal, bool to_change, struct failure *failure)
{
    const int fd = journal_files_get(journal, 0, JOURNAL_STATE, failure);
    struct journal_state state;

    if (fd < 0)
        return errno == ENOENT ? STATE_ABSENT : STATE_UNREADABLE;
    if (!lock(journal, fd, to_change ? LOCK_EX : LOCK_SH))
        return STATE_IN_USE;
    if (pread(fd, &state, 1, 0) == 0)
        return STATE_ABSENT;
    if (!read_checked(fd, &state, failure))
        return STATE_UNREADABLE;
    journal->state = state;
    return STATE_READ;
}

bool journal_state_reread(struct journal *journal, struct journal_state *state, struct failure *failure)
{
    if (journal->uncached)
        journal_files_close(journal);
    return journal_files_read(journal_files_get(journal, 0, JOURNAL_STATE, failure), 0, state, sizeof *state,
                              failure);
}

static uint64_t little_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;

    while (count-- > 0)
        value = value << CHAR_BIT | bytes[count];
    return value;
}

/* As the HDF5 File Format Specification lays it out. The base address comes first, and the end third. */
struct fingerprint journal_state_fingerprint(const unsigned char *superblock, uint64_t offset)
{
    static const char signature[] = "\211HDF\r\n\032\n";
    const unsigned version = superblock[sizeof signature - 1];
    const unsigned char *addresses = superblock + (version == 0 ? 24 : version == 1 ? 28 : 12);
    const size_t width = superblock[version < 2 ? 13 : 9];
    const size_t used = smaller(width, sizeof(uint64_t));

    if (memcmp(superblock, signature, sizeof signature - 1) != 0 ||
        addresses + 4 * width > superblock + SUPERBLOCK_BYTES)
        return (struct fingerprint){0};
    return (struct fingerprint){hash_mix(version, crc32_of(0, addresses, 4 * width)),
                                offset + little_endian(addresses + 2 * width, used) -
                                    little_endian(addresses, used)};
}

/* Any HDF5 that closes a file truncates it to its end, which takes away the byte that we keep past that. */
bool journal_state_fits(const struct journal_state *state, int fd, struct failure *failure)
{
    unsigned char superblock[SUPERBLOCK_BYTES] = {0};
    struct stat status;

    if (fstat(fd, &status) != 0 ||
        pread(fd, superblock, sizeof superblock, (off_t)state->superblock_offset) < 0)
        return FAILURE_ERRNO(failure, errno, "reading the file");
    const struct fingerprint found = journal_state_fingerprint(superblock, state->superblock_offset);
    for (size_t i = 0; i < COUNT_OF(state->superblocks); i++)
        if (found.hash != 0 && found.hash == state->superblocks[i] && (uint64_t)status.st_size > found.end)
            return true;
    return FAILURE_AS(failure, FAILURE_DAMAGED, "the file has been replaced or written since");
}

static int compare_corners(const uint64_t *a, const uint64_t *b, uint64_t dimensions)
{
    for (uint64_t d = 0; d < dimensions; d++)
        if (a[d] != b[d])
            return compare(a[d], b[d]);
    return 0;
}

bool journal_state_covers(const struct journal_state *state, const struct journal_record *record,
                          const uint64_t *corner)
{
    const struct journal_mark *mark = &state->mark;

    if (record->stamp.time <= state->applied_stamp)
        return true;
    if (record->stamp.time > mark->stamp || record->address != mark->address)
        return record->stamp.time <= mark->stamp && record->address < mark->address;
    return corner && compare_corners(corner, mark->corner, record->dimensions) < 0;
}

int journal_state_compare_marks(const struct journal_mark *a, const struct journal_mark *b)
{
    return a->address != b->address ? compare(a->address, b->address)
                                    : compare_corners(a->corner, b->corner, MAX_DIMENSIONS);
}
