/*
 * The stored form of pending writes; docs/internals/journal.md specifies it. RANK.data holds the bytes of
 * pieces. RANK.index holds records, each of which lists pieces of one call, and is appended after their data.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_RECORD_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_RECORD_H

#include "aggregation/geometry/grid.h"
#include "support/mpi/shared_clock.h"

/* Where a record lies in its index. With 0 bytes, nowhere. */
struct journal_link {
    uint64_t offset;
    uint64_t bytes;
};

/* Followed by the dataset's extent, and then by the entries. */
struct journal_record {
    uint32_t head_checksum; /* of the rest of these fields, so that a damaged size is not taken for a torn
                               record */
    uint32_t body_checksum; /* of what follows them */
    uint64_t bytes;
    uint64_t address;
    uint64_t shape; /* see journal_record_shape() */
    uint64_t dimensions;
    struct stamp stamp;
    struct journal_link previous; /* this rank's record before it for the same dataset */
};

/* Where the bytes of a piece lie. */
struct journal_data {
    uint64_t offset;
    uint64_t bytes;
    uint32_t checksum;
    uint32_t shuffle_bytes; /* 0, or the element size with which they went through shuffle and LZ4 */
    uint64_t rank;
};

/* Followed by the piece's descriptor. It names its chunk by the corner, since indices change with extent. */
struct journal_entry {
    uint64_t bytes;
    struct journal_data data;
    uint64_t corner[];
};

/* A hash of what two datasets must share to take the same pieces. */
static inline uint64_t journal_record_shape(const struct grid *grid)
{
    return grid_hash(grid, grid->element_bytes, grid->chunk);
}

static inline const uint64_t *journal_record_extent(const struct journal_record *record)
{
    return (const uint64_t *)(record + 1);
}

/* Sets both checksums. */
void journal_record_seal(struct journal_record *record);

bool journal_record_has_sound_head(const struct journal_record *record);

/* For a sound head. True if the checksum holds, and the entries lie end to end with room for their corners.
 */
bool journal_record_has_sound_body(const struct journal_record *record);

/* For a sound record of that shape. True if the piece lies within a chunk, and agrees with its data's size.
 */
bool journal_record_has_sound_entry(const struct journal_entry *entry, const struct grid *grid);

/* The entry after `entry`, or with NULL the first; NULL after the last. */
const struct journal_entry *journal_record_next(const struct journal_record *record,
                                                const struct journal_entry *entry);

#endif
