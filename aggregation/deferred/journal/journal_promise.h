/*
 * A promise stands for a write that has returned and is still on its way to the journal. It is an empty file,
 * RANK.NUMBER.promise, so that another rank can wait for the write with no help from the one that made it.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_PROMISE_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_PROMISE_H

#include "aggregation/deferred/journal/journal.h"

bool journal_promise_make(const struct journal *journal, uint64_t number, struct failure *failure);

/* A promise that is kept goes. One that is broken stays, and is no longer empty. */
void journal_promise_end(struct journal *journal, uint64_t number, bool kept);

/* Waits for all that any rank has made so far. It fails if one is broken. */
bool journal_promise_await_all(struct journal *journal, struct failure *failure);

/* How many a job that is gone has left. */
size_t journal_promise_count(const struct journal_folder *folder);

#endif
