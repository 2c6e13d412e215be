/*
 * HDF5's metadata cache: its random configuration, what that lets one rank do alone, and the check that
 * h5sluice uses it alike on all ranks.
 */
#ifndef DIFFERENTIAL_METADATA_H
#define DIFFERENTIAL_METADATA_H

#include "sequence.h"

/* Draws the cache's size, dirty threshold and write strategy, and collective reads and writes. */
void metadata_draw(struct sequence *sequence, hid_t access);

/*
 * Collective. A call can return with the dirty threshold passed. HDF5 then starts its sync point, with
 * barriers, at the next lookup, and hangs if some rank makes none, as in its own write of an empty selection.
 * This makes a lookup on all ranks.
 */
void metadata_settle(const struct sequence *sequence);

/*
 * Collective. Whether the ranks may now look up different metadata, as reads of different chunks do. If so,
 * they may until the next call that changes metadata.
 */
bool metadata_let_ranks_differ(struct sequence *sequence);

/* Adds the cache's state to the record of collective calls, unless the program has made the ranks differ. */
void metadata_note_cache(const struct sequence *sequence);

#endif
