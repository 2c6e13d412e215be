/*
 * What a rank keeps on disk. RANK.data holds the bytes of pieces. RANK.index holds records, each of which
 * lists pieces of one call, and is appended after their data. Only the job that wrote them reads them.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_RECORD_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_RECORD_H

#include "support/failure.h"

#include <stdint.h>

enum journal_part { JOURNAL_DATA, JOURNAL_INDEX, JOURNAL_PARTS };

/* Where a record lies in its index. With 0 bytes, nowhere. */
struct journal_link {
    uint64_t offset;
    uint64_t bytes;
};

/* Followed by its entries. */
struct journal_record {
    uint64_t checksum; /* of all that follows */
    uint64_t bytes;
    uint64_t address;
    uint64_t stamp;
    uint64_t dimensions;
    struct journal_link previous; /* this rank's record before it for the same dataset */
};

/* Followed by the piece's descriptor. It names its chunk by the corner, since indices change with extent. */
struct journal_entry {
    uint64_t bytes;
    uint64_t data_offset;
    uint64_t corner[];
};

uint64_t journal_record_checksum(const struct journal_record *record);

/* The entry after `entry`, or with NULL the first; NULL after the last. */
const struct journal_entry *journal_record_next(const struct journal_record *record,
                                                const struct journal_entry *entry);

/* Opens a rank's file for reading, or creates it. Gives a descriptor, or -1. */
int journal_part_open(int folder, int rank, enum journal_part part, bool create, struct failure *failure);

/* The rank whose index has this name, or -1. */
int journal_part_indexed_rank(const char *name);

/* Both move all of `bytes`, or fail. */
bool journal_part_read(int fd, uint64_t offset, void *out, size_t bytes, struct failure *failure);
bool journal_part_write(int fd, uint64_t offset, const void *data, size_t bytes, struct failure *failure);

#endif
