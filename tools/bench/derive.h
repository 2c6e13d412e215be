/* Turns a field of floats into the other kinds of array that models and archives make of such fields. */
#ifndef TOOLS_BENCH_DERIVE_H
#define TOOLS_BENCH_DERIVE_H

#include "tools/bench/source.h"

enum derived { DERIVED_PACKED, DERIVED_DOUBLE, DERIVED_ROUNDED, DERIVED_INDICES, DERIVED_MASKED, DERIVEDS };

extern const char *const derived_names[DERIVEDS];

/* Collective. Ends the job unless the source holds 32-bit floats, of which some are not missing. */
void derive(struct source *source, enum derived kind);

#endif
