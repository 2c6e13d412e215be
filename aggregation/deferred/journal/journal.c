#include "aggregation/deferred/journal/journal.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "support/numbers.h"

#include <stdlib.h>

static int compare_corners(const uint64_t *a, const uint64_t *b, uint64_t dimensions)
{
    for (uint64_t d = 0; d < dimensions; d++)
        if (a[d] != b[d])
            return compare(a[d], b[d]);
    return 0;
}

bool journal_is_intact(const struct journal *journal, struct failure *failure)
{
    if (journal->loss.failed && !failure->failed)
        *failure = journal->loss;
    return !failure->failed;
}

void journal_settle(struct journal *journal)
{
    if (journal->settle)
        journal->settle(journal);
}

bool journal_is_applied(const struct journal *journal, const struct journal_record *record,
                        const uint64_t *corner)
{
    const struct journal_mark *mark = &journal->state.mark;

    if (record->stamp.time <= journal->state.applied_stamp)
        return true;
    if (record->stamp.time > mark->stamp || record->address != mark->address)
        return record->stamp.time <= mark->stamp && record->address < mark->address;
    return corner && compare_corners(corner, mark->corner, record->dimensions) < 0;
}

int journal_compare_marks(const struct journal_mark *a, const struct journal_mark *b)
{
    return a->address != b->address ? compare(a->address, b->address)
                                    : compare_corners(a->corner, b->corner, MAX_DIMENSIONS);
}

void journal_forget_applied(struct journal *journal, bool everywhere)
{
    struct map *chains = &journal->chains;

    journal_scan_free(journal);
    for (size_t i = 0; i < chains->capacity;)
        if (chains->slots[i].value && (everywhere || chains->slots[i].key < journal->state.mark.address))
            free(map_remove(chains, chains->slots[i].key));
        else
            i++;
    if (!everywhere)
        return;
    journal->raw_bytes = 0;
    journal->has_unapplied = false;
    if (journal->abandoned)
        return;
    journal_files_remove(journal, JOURNAL_INDEX);
    journal_files_remove(journal, JOURNAL_DATA);
    journal_files_close(journal);
}

void journal_free(struct journal *journal)
{
    if (!journal)
        return;
    journal_scan_free(journal);
    journal_files_close(journal);
    journal_state_unlock(journal);
    map_free(&journal->chains, free);
    free(journal);
}
