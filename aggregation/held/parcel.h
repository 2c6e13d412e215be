/* Parcels: a few held chunks of one dataset, which a spare thread filters and a later call stores. */
#ifndef AGGREGATION_HELD_PARCEL_H
#define AGGREGATION_HELD_PARCEL_H

#include "aggregation/held/hold.h"
#include "support/numbers.h"

/* Enough work to be worth waking a thread for. Only one chunk alone makes a larger parcel. */
#define PARCEL_BYTES (128 * KIB)

/* Sends the dataset's least recently written chunks in a resting `state`, of which there are some. */
bool parcel_send(struct held_dataset *held, enum held_state state, struct failure *failure);

/* The memory that one more parcel of the dataset would take, beside its raw chunks. */
uint64_t parcel_room_bytes(const struct held_dataset *held);

struct held_dataset *parcel_dataset(const struct parcel *parcel);
bool parcel_is_filtered(struct parcel *parcel);

/* The dataset's oldest parcel; or NULL. */
struct parcel *parcel_first_of(const struct held_dataset *held);

/*
 * Waits for the parcel, or filters it, and stores it along with those of its dataset that follow it and are
 * ready. If that fails their chunks rest again, and the dataset is stuck.
 */
bool parcel_store(struct parcel *parcel, struct failure *failure);

/* Brings the indices of the dataset's chunks up to date with a `grid` that may have grown. */
void parcel_follow_grid(struct held_dataset *held, const struct grid *grid);

/* Waits for the parcel, or for all of a dataset's, and lets their chunks rest again. */
void parcel_recall(struct parcel *parcel);
void parcel_recall_all(struct held_dataset *held);

#endif
