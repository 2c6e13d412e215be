/*
 * The folder that holds the journals of one open file: NAME.h5sluice/TOKEN/, private to the user.
 * Its maker holds a lock on it, so a folder that can be locked was left by a job that is gone.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_FOLDER_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_FOLDER_H

#include "support/failure.h"

#include <dirent.h>
#include <limits.h>

enum { JOURNAL_TOKEN_DIGITS = 16 };

/* Plain bytes, so that its maker can broadcast it. */
struct journal_place {
    char parent[PATH_MAX]; /* absolute */
    char token[JOURNAL_TOKEN_DIGITS + 1];
};

/* Removes what killed jobs left beside the file, and in the user's temporary folder. */
void journal_folder_sweep(const char *file_name);

/* Makes and locks a folder beside the file, or else, if allowed, under $TMPDIR. Gives a descriptor, or -1. */
int journal_folder_make(const char *file_name, bool may_use_tmpdir, struct journal_place *place,
                        struct failure *failure);

/* Opens the folder that another rank has made. Gives a descriptor, or -1. */
int journal_folder_open(const struct journal_place *place, struct failure *failure);

/* For its maker. Removes the folder with its files, and its parent if that is then empty. Closes `folder`. */
void journal_folder_remove(const struct journal_place *place, int folder);

/* A fresh listing, for closedir(); or NULL. */
DIR *journal_folder_list(int folder);

bool journal_folder_is_on_nfs(int folder);

#endif
