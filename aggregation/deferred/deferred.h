/* Deferred writes: local calls that go to a journal beside the file, and through the engine later. */
#ifndef AGGREGATION_DEFERRED_DEFERRED_H
#define AGGREGATION_DEFERRED_DEFERRED_H

#include "aggregation/request/request.h"

/*
 * Collective, with the same settings on every rank but for `threads`. Whether a writable file needs journals.
 * Ranks that filter in the background do, since one may read what another has not stored yet.
 */
bool deferred_is_wanted(const struct settings *settings, const struct team *team);

/*
 * Collective, when a writable file opens. Sets file->journal on every rank or on none. If journals have
 * nowhere to go, deferred writes fail with the cause. For recovery, it takes over the journals that are
 * `abandoned`.
 */
bool deferred_start(struct file *file, struct journal *abandoned, struct failure *failure);

/* False if the journals have nowhere to go. The same on every rank. */
bool deferred_has_folder(const struct file *file);

/*
 * Collective, before the store closes, and touches no metadata. Removes the journals, unless they hold what
 * the file lacks: then it says so.
 */
void deferred_stop(struct file *file);

/* Local. `path` is the dataset's name, which is kept for the commit. */
bool deferred_write(struct dataset *dataset, const char *path, const struct arguments *arguments,
                    struct failure *failure);
bool deferred_write_request(struct dataset *dataset, const char *path, struct request *request,
                            struct failure *failure);

/* Local. With `raw`, the bytes are a whole chunk that has yet to be filtered. */
bool deferred_write_chunk(struct dataset *dataset, const char *path, const uint64_t *corner, uint32_t mask,
                          const void *stored, size_t bytes, bool raw, struct failure *failure);

/* Local. Whether any rank has writes pending for the dataset at `address`, or with 0, for any dataset. */
bool deferred_is_pending(struct file *file, uint64_t address, bool *pending, struct failure *failure);

/*
 * Collective, after a dataset has been created or has grown, so that recovery finds it as later writes do.
 * `path` is absolute, or NULL. `creation_list` is the one that it was created with, or else H5P_DEFAULT.
 * If either fails, so will the next commit.
 */
void deferred_note_creation(const struct dataset *dataset, const char *path, hid_t creation_list);
void deferred_note_growth(struct dataset *dataset);

/* Local, on every rank, when a link moves. */
void deferred_note_renaming(struct file *file);

struct commit_listener {
    struct tally *(*tally_of)(struct file *file, const char *path); /* never NULL */
    /* On every rank, with the agreed failure, for each dataset whose commit fails. */
    void (*failed)(struct file *file, const char *path, const struct failure *failure);
};

/*
 * Collective. Applies all ranks' pending writes, if any, in a transaction. `location` is any open identifier
 * in the file. A dataset that fails does not stop the others, and its writes stay pending. `failure` is the
 * first one, agreed.
 */
bool deferred_commit(struct file *file, hid_t location, const struct commit_listener *listener,
                     struct failure *failure);

/* Local. True if this rank's journal has passed its limit, or a checkpoint is overdue. */
bool deferred_commit_is_due(const struct file *file);

/* Collective. A commit that the program has not asked for. If it fails, the writes just stay pending for
 * longer. */
bool deferred_commit_early(struct file *file, hid_t location, const struct commit_listener *listener);

/*
 * Collective, in a file that has a journal, before a call that every rank has to make. True if any rank has
 * the `wish` to commit; otherwise it commits if the journals are long.
 */
bool deferred_meet_all(struct file *file, hid_t location, bool wish, const struct commit_listener *listener);

#endif
