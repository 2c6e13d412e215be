/* The writes and reads of a sequence. All are collective over the team. */
#ifndef DIFFERENTIAL_STEPS_H
#define DIFFERENTIAL_STEPS_H

#include "sequence.h"

/* The parts of the steps below. A write may include `others`, and gives whether it was collective. */
bool write_together(struct sequence *sequence, unsigned index, dataset_test *others);
void read_together(struct sequence *sequence, unsigned index, bool collective);

/* Every rank makes one call: H5Dwrite, H5Dwrite_multi or an asynchronous form of either. */
void step_write_together(struct sequence *sequence);

/* The same, on datasets that defer. */
void step_defer_together(struct sequence *sequence);

/* Collective, or independent on some of the ranks. */
void step_read(struct sequence *sequence);
void step_read_around_write(struct sequence *sequence);
void step_read_unevenly(struct sequence *sequence);

/* For read-only files, in which HDF5's own collective read gets many of these datasets wrong. */
void step_read_if_routed(struct sequence *sequence);

/* A write together, and at once a read of that dataset: by one rank, or collective and with no barrier. */
void step_write_and_read_back(struct sequence *sequence);

/* The rest need deferred writes, or a serial file. */

/* Each rank makes any number of calls on its own parts of any datasets, and may read them back at once. */
void step_write_unevenly(struct sequence *sequence);

/* Ranks overwrite each other in a random order that barriers enforce. */
void step_write_in_turns(struct sequence *sequence);

#endif
