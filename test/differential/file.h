/* Opens and closes a sequence's file, with random settings each time. All are collective over the team. */
#ifndef DIFFERENTIAL_FILE_H
#define DIFFERENTIAL_FILE_H

#include "sequence.h"

void file_create(struct sequence *sequence);
void file_reopen(struct sequence *sequence);
void file_reopen_read_only(struct sequence *sequence);
void file_close(struct sequence *sequence);

/*
 * Goes on with what a kill at this moment would leave: a copy of the file and of h5sluice's folder beside it.
 * The opening that follows has to recover it. Under `real_kill` the ranks die instead.
 */
void file_survive_kill(struct sequence *sequence);

#endif
