/* Opens and closes a sequence's file, with random settings each time. All are collective over the team. */
#ifndef DIFFERENTIAL_FILE_H
#define DIFFERENTIAL_FILE_H

#include "sequence.h"

void file_create(struct sequence *sequence);
void file_reopen(struct sequence *sequence);
void file_reopen_read_only(struct sequence *sequence);
void file_close(struct sequence *sequence);

/* Creates a dataset, and opens its other handles. */
void file_create_dataset(struct sequence *sequence, unsigned index);

/* Opens a dataset's handles from `first` on, each in a random way. */
void file_open_handles(struct sequence *sequence, struct dice dice, unsigned index, int first);

/* For a process that has the file open. */
void file_close_handles(const struct sequence *sequence, unsigned index);

static inline hid_t file_of_handle(const struct sequence *sequence, int handle)
{
    return handle > 0 && sequence->second_file ? sequence->second_file : sequence->file;
}

/*
 * Goes on with what a kill at this moment would leave: a copy of the file and of h5sluice's folder beside it.
 * The opening that follows has to recover it. Under `real_kill` the ranks die instead.
 */
void file_survive_kill(struct sequence *sequence);

#endif
