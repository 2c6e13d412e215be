/* The folder that holds the journals of one opening of a file: NAME.h5sluice/TOKEN/, private to the user. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_FOLDER_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_FOLDER_H

#include "support/failure.h"

#include <limits.h>

/* Plain bytes, so that its maker can broadcast it. */
struct journal_folder {
    char path[PATH_MAX]; /* absolute; empty if there is none */
};

typedef void journal_folder_visitor(const struct journal_folder *folder, void *context);

/*
 * Visits those that lie beside the file or in its place under $TMPDIR, whether or not their jobs are gone.
 * False if there is one beside it that this user may not look into. `failure` is for one that cannot be read.
 */
bool journal_folder_visit(const char *file_name, journal_folder_visitor *visit, void *context,
                          struct failure *failure);

/* Makes one beside the file, or else, if allowed, under $TMPDIR. */
bool journal_folder_make(const char *file_name, bool may_use_tmpdir, struct journal_folder *folder,
                         struct failure *failure);

/* For a rank that has not made it. */
bool journal_folder_check(const struct journal_folder *folder, struct failure *failure);

/* Calls `visit` with the name of each file in it, until that fails. */
bool journal_folder_list(const struct journal_folder *folder,
                         bool (*visit)(const char *name, void *context, struct failure *failure),
                         void *context, struct failure *failure);

/* Removes it with its files, and its parent if that is then empty. */
void journal_folder_remove(const struct journal_folder *folder);

bool journal_folder_is_on_nfs(const struct journal_folder *folder);

#endif
