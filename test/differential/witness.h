/*
 * Proves that a seed's writes were routed. The route log and the report both change the path that a write
 * takes, so a seed has one of them or neither. In a serial file HDF5 makes most writes itself, and the
 * proof is in the stored bytes: see compare.h.
 */
#ifndef DIFFERENTIAL_WITNESS_H
#define DIFFERENTIAL_WITNESS_H

#include "sequence.h"

enum witness { WITNESS_NONE, WITNESS_REPORT, WITNESS_LOG };

/* Draws one, and sets h5sluice's variables for it. */
enum witness witness_call(const struct sequence *sequence, struct dice *dice);

/* Collective, once the files are closed. */
void witness_check(enum witness witness, const struct sequence *sequence, struct routed_calls expected);

/* With any witness or none: the record of collective calls must not show HDF5's own filtered write. */
void witness_check_collectives(const struct sequence *sequence);

#endif
