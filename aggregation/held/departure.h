/*
 * When held chunks leave memory. A failure to store another dataset's chunks is not `held`'s: that dataset
 * is stuck, and its own next call tells.
 */
#ifndef AGGREGATION_HELD_DEPARTURE_H
#define AGGREGATION_HELD_DEPARTURE_H

#include "aggregation/held/hold.h"

/* Whether the dataset's chunks can be filtered while the program goes on. */
bool departure_can_overlap(const struct held_dataset *held);

/* Before one more chunk is held: stores others until it fits, or none is left. */
bool departure_make_room(struct held_dataset *held, struct failure *failure);

/* After a piece: sends the full chunks, unless they are too few, or are likely to be written again. */
bool departure_send_full(struct held_dataset *held, struct failure *failure);

/* After a write: stores the parcels that are ready, and whatever exceeds BUFFER. */
bool departure_end_call(struct held_dataset *held, struct failure *failure);

bool departure_send_all(struct held_dataset *held, bool partial_too, struct failure *failure);
bool departure_store_parcels(struct held_dataset *held, struct failure *failure);

#endif
