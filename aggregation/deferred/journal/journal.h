/*
 * This rank's pending writes to one file. Memory holds a few words for each dataset; the rest is on disk.
 *
 * A stamp is the time since an origin that the ranks take together, so writes that the program orders
 * have stamps in that order: exactly within a node, and to within the clocks' drift between nodes.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_H

#include "aggregation/deferred/journal/journal_folder.h"
#include "aggregation/deferred/journal/journal_record.h"
#include "aggregation/engine/dataset.h"
#include "aggregation/geometry/piece.h"

/* The records of one dataset, newest first. */
struct journal_chain {
    uint64_t address;
    struct journal_link head;
    uint64_t records;
    char path[];
};

struct journal {
    const struct team *team;
    struct team node;
    struct journal_place place;
    int folder;              /* -1 if there is none */
    struct failure homeless; /* why there is none */
    bool uncached;           /* other nodes see a file only if we sync it and they reopen it */

    int fds[JOURNAL_PARTS]; /* -1 until the first write */
    uint64_t lengths[JOURNAL_PARTS];
    struct map chains;  /* by address */
    struct map settled; /* by address: the stamp up to which records are committed, though still on disk */

    uint64_t clock_origin;
    uint64_t stamp_at_origin;
    uint64_t last_stamp; /* the highest that this rank has given or read */

    struct journal_scan *scan; /* see journal_scan.h; NULL until the first read */
};

/* One call's pieces on their way to the journal. */
struct journal_append {
    struct journal *journal;
    const struct dataset *dataset;
    struct journal_chain *chain;
    struct engine *engine;
    uint64_t stamp;
    uint64_t data_end; /* of what has been written, whether or not a record lists it yet */
    size_t data_bytes; /* staged, like the next */
    size_t record_bytes;
};

bool journal_create_files(struct journal *journal, struct failure *failure);

/* Collective. Takes a new origin. Later stamps exceed `highest`, which is the same on every rank. */
void journal_set_clock(struct journal *journal, uint64_t highest, struct failure *failure);

/* Call journal_finish() if this succeeds. */
bool journal_begin(struct journal_append *append, const struct dataset *dataset, const char *path,
                   struct failure *failure);

/* At most one piece for each chunk. */
bool journal_add(struct journal_append *append, const struct piece *piece, struct source *source,
                 struct failure *failure);
bool journal_add_stored(struct journal_append *append, uint64_t chunk, uint32_t mask, const void *stored,
                        size_t bytes, struct failure *failure);

/* Lets readers see the pieces; or, if `failure` is set, takes back those that they cannot see yet. */
bool journal_finish(struct journal_append *append, struct failure *failure);

/* Notes that all ranks have committed their records of a dataset, which have stamps up to `stamp`. */
bool journal_settle(struct journal *journal, uint64_t address, uint64_t stamp, struct failure *failure);
bool journal_is_settled(const struct journal *journal, const struct journal_record *record);

/* Empties the files, once every rank's records are settled. */
bool journal_clear(struct journal *journal, struct failure *failure);

/* Closes the files and frees the memory, but for the folder, the scan and the journal itself. */
void journal_close(struct journal *journal);

#endif
