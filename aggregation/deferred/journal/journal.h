/*
 * The journals of one open file, as one rank sees them. Memory holds a few words for each dataset; the rest
 * is on disk, in a form that outlives the job.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_H

#include "aggregation/deferred/journal/journal_folder.h"
#include "aggregation/deferred/journal/journal_record.h"
#include "aggregation/engine/dataset.h"

enum journal_part {
    JOURNAL_DATA,
    JOURNAL_INDEX,
    JOURNAL_UNDO,
    JOURNAL_REDO,
    JOURNAL_PARTS,
    JOURNAL_STATE = JOURNAL_PARTS
};

/* A checkpoint of the job adds this to the epoch, and one of recovery adds 1. */
#define JOB_EPOCH ((uint64_t)1 << 32)

/* The pieces up to `stamp` that are in the file: those of lower addresses, and of lower corners at this one.
 */
struct journal_mark {
    uint64_t stamp;
    uint64_t address;
    uint64_t corner[MAX_DIMENSIONS];
};

/* The file `state`, which is rewritten whole, in one call. */
struct journal_state {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of all that follows */
    uint64_t ranks;
    uint64_t epoch;         /* see epoch_log.h */
    uint64_t applied_stamp; /* every piece up to it is in the file */
    struct journal_mark mark;

    /* What tells the file from one that has been replaced or written since. */
    uint64_t superblock_offset;
    uint64_t superblocks[3]; /* hashes: what an undo would restore, and before and after the latest change */
};

/* This rank's records of one dataset, newest first. */
struct journal_chain {
    struct journal_link head;
    uint64_t records;
    char path[];
};

struct journal {
    struct engine *engine;
    int rank; /* whose files this process writes; it writes none but undo records if the journals are
                 abandoned */
    struct journal_folder folder;
    uint64_t identity;             /* of the opening; the same on every rank */
    struct failure folder_failure; /* why there is no folder */
    bool uncached;                 /* other nodes see a file only if we sync it and they reopen it */
    bool abandoned;                /* from a job that is gone, so nothing in it is trusted unchecked */
    bool has_unapplied;            /* if so: recovery has yet to apply something */
    void *mapping;                 /* see journal_state.h; on rank 0 it holds the lock */
    struct journal_state state;

    uint64_t lengths[JOURNAL_PARTS]; /* of this rank's files */
    bool created[JOURNAL_PARTS];
    uint64_t raw_bytes; /* that this rank's pending pieces stand for */
    struct map chains;  /* by address */
    struct shared_clock *clock;
    struct journal_scan *scan; /* NULL until the first read */
    uint64_t scan_bytes;       /* of memory, for that */

    uint64_t protected_bytes; /* see transaction.h; 0 outside one */
    bool program_flushes;     /* in this call, so a checkpoint can too */
    bool flushing;            /* in a checkpoint */
    bool unflushed;           /* the last one failed */
    bool postponed;           /* the last one could not be taken yet, so `state` is ahead of what is stored */
    bool broken;              /* the transaction cannot end before a commit has mended what one damaged */
    uint64_t limit_bytes;     /* past which a collective call commits */
    struct meeting *meeting;

    /* See redo.h. */
    uint64_t checkpoint_end; /* of the file, at the last one */
    uint64_t creations;
    bool may_reuse_names; /* a link may have gone since the last creation */

    struct background *background;           /* NULL on every rank or on none; see background_queue.h */
    void (*settle)(struct journal *journal); /* with that: waits until this rank's writes are all in */
    struct failure loss;                     /* why a write that had returned never got in */
};

/* False, with the cause, from the time that a write is known to be lost. */
static inline bool journal_is_intact(const struct journal *journal, struct failure *failure)
{
    if (journal->loss.failed && !failure->failed)
        *failure = journal->loss;
    return !failure->failed;
}

/* Before the calling thread uses this rank's files, their lengths or its chains. */
static inline void journal_settle(struct journal *journal)
{
    if (journal->settle)
        journal->settle(journal);
}

/* Drops the chains that the state covers. With none left on any rank, `everywhere`, it also removes the
 * files. */
void journal_forget_applied(struct journal *journal, bool everywhere);

/* Frees the journal, which may be NULL, and leaves its files as they are. */
void journal_free(struct journal *journal);

#endif
