/* What one rank did for one dataset. The engine counts, and the report sums over the ranks. */
#ifndef SUPPORT_TALLY_H
#define SUPPORT_TALLY_H

#include "support/read_tally.h"

#include <stdint.h>

enum step { STEP_MAP, STEP_PLAN, STEP_EXCHANGE, STEP_FILTER, STEP_PLACE, STEP_WRITE, STEP_JOURNAL, STEPS };

struct tally {
    uint64_t bytes_in;        /* selected by this rank's routed writes, in the file's type */
    uint64_t bytes_out;       /* stored for the chunks that this rank owned */
    uint64_t bytes_moved;     /* received from other ranks */
    uint64_t chunks_owned;    /* chunks that this rank stored, each time counted */
    uint64_t chunks_filtered; /* chunks that this rank encoded: its share of the work */
    uint64_t chunks_merged;   /* of those, the ones whose old contents it first had to read */
    /*
     * Of chunks_owned, those stored over a chunk that h5sluice had already stored since the file was
     * opened. HDF5's own early allocation does not count.
     */
    uint64_t chunks_rewritten;
    double seconds[STEPS];
    struct read_tally reading;
};

#endif
