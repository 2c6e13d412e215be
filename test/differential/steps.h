/* The writes and reads of a sequence. All are collective over the team. */
#ifndef DIFFERENTIAL_STEPS_H
#define DIFFERENTIAL_STEPS_H

#include "sequence.h"

/* Every rank makes one call: H5Dwrite, H5Dwrite_multi or an asynchronous form of either. */
void step_write_together(struct sequence *sequence);

/* Collective, or independent on some of the ranks. */
void step_read(struct sequence *sequence);
void step_read_around_write(struct sequence *sequence);
void step_read_unevenly(struct sequence *sequence);

/* A write together, and at once a read of that dataset: by one rank, or collective and with no barrier. */
void step_write_and_read_back(struct sequence *sequence);

/* The rest need deferred writes, or SERIAL. */

/* Each rank makes any number of calls on its own parts of any datasets, and may read them back at once. */
void step_write_unevenly(struct sequence *sequence);

/* Ranks overwrite each other in a random order that barriers enforce. */
void step_write_in_turns(struct sequence *sequence);

/* The same with whole chunks, filtered as the dataset has asked. */
void step_write_chunks(struct sequence *sequence);

/* Every rank asks where a chunk lies, which commits what is pending. */
void step_locate_chunk(struct sequence *sequence);

#endif
