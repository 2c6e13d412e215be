/*
 * The quicker deflate encoders that a centre could put under HDF5 with a few lines. HDF5's deflate filter
 * calls zlib's compress2(), so this program has a compress2() of its own.
 */
#ifndef TOOLS_BENCH_RIVALS_H
#define TOOLS_BENCH_RIVALS_H

#include <stdbool.h>

enum rival { RIVAL_NONE, RIVAL_ISAL, RIVAL_LIBDEFLATE };

bool rivals_is_built(enum rival rival);

/* From now on that rival answers compress2(); for RIVAL_NONE, the zlib that HDF5 would have called. */
void rivals_select(enum rival rival);

/* Whether the rival has compressed anything in this process since it was selected. */
bool rivals_have_answered(void);

#endif
