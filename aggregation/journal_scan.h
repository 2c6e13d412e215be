/*
 * Every rank's journal, as a reader sees it. Each index is scanned once, as it grows, and summed up in a
 * Bloom filter for each block of records, so that a read visits only the blocks that may concern it.
 */
#ifndef AGGREGATION_JOURNAL_SCAN_H
#define AGGREGATION_JOURNAL_SCAN_H

#include "aggregation/journal_window.h"

/* Catches up with all the writes that have returned, on any rank. The functions below need it first. */
bool journal_scan_update(struct file *file, struct failure *failure);

/* Whether the dataset at `address`, or with 0 any dataset, has pending writes. */
bool journal_scan_has(const struct journal *journal, uint64_t address);

/* Advances the window, fills it from all ranks, and sorts it. */
bool journal_scan_fill(struct journal *journal, struct journal_window *window, struct failure *failure);

/* The source of those pieces. */
struct source *journal_scan_source(struct journal *journal);

/* Forgets everything, as it must after a commit. */
void journal_scan_free(struct journal *journal);

#endif
