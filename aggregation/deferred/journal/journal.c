#include "aggregation/deferred/journal/journal.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_state.h"

#include <stdlib.h>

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
