/*
 * The files in a journals' folder. All the journals of a process share a few descriptors, because the program
 * may need the rest. For the calling thread only.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_FILES_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_FILES_H

#include "aggregation/deferred/journal/journal.h"

/* Finds the folder again, if the program has renamed one that it lies in. True if it had moved. */
bool journal_files_follow(struct journal *journal);

/* A descriptor that stays good while fewer than ENGINE_DESCRIPTORS others are asked for; or -1. */
int journal_files_get(struct journal *journal, int rank, enum journal_part part, struct failure *failure);

/* The same for one of this rank's files, which it creates if need be. */
int journal_files_own(struct journal *journal, enum journal_part part, struct failure *failure);

/* Removes one of this rank's files, or where others could not see a new one, empties it. */
void journal_files_remove(struct journal *journal, enum journal_part part);

void journal_files_close(struct journal *journal);

/* A file's size, without opening it. */
bool journal_files_measure(struct journal *journal, int rank, enum journal_part part, uint64_t *bytes,
                           struct failure *failure);

/* The rank whose file of that kind has this name, or -1. */
int journal_files_rank(const struct journal *journal, const char *name, enum journal_part part);

/* Records that one of them is damaged. False. */
bool journal_files_damaged(int rank, enum journal_part part, struct failure *failure);

/* For any thread. Both move all of `bytes`, or fail; with a descriptor of -1 they have failed already. */
bool journal_files_read(int fd, uint64_t offset, void *out, size_t bytes, struct failure *failure);
bool journal_files_write(int fd, uint64_t offset, const void *data, size_t bytes, struct failure *failure);

#endif
