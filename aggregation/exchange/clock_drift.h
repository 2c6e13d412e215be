/*
 * Clocks of different nodes drift apart while no collective call sets them. Two writes whose stamps are
 * closer than that may be in the wrong order, which matters only if they give one element different values.
 * Then we warn.
 */
#ifndef AGGREGATION_EXCHANGE_CLOCK_DRIFT_H
#define AGGREGATION_EXCHANGE_CLOCK_DRIFT_H

#include "aggregation/engine/dataset.h"
#include "aggregation/geometry/piece.h"

/* `piece` is in an array of one chunk's pieces, in order of application, which starts at `first`. */
bool clock_drift_concerns(const struct dataset *dataset, const struct piece *first,
                          const struct piece *piece);

/* A hash of what the raw chunk holds where the pieces lie that may really have come after `piece`. */
uint64_t clock_drift_hash_rivals(const struct dataset *dataset, const struct piece *first,
                                 const struct piece *piece, const void *raw);

void clock_drift_warn(const struct dataset *dataset, const struct piece *piece);

#endif
