/* Plans a simulated write in one process: by the library's own planner, and by a model of HDF5's rule. */
#ifndef TEST_UNIT_SIMULATION_H
#define TEST_UNIT_SIMULATION_H

#include "support/settings/settings.h"
#include "test/unit/patterns.h"

struct outcome {
    double moved;   /* the fraction of the bytes that their writer sends to another rank */
    double busiest; /* the most chunks that a rank owns, over the mean */
    double seconds; /* of computing on the slowest path through the ranks; 0 for HDF5's rule */
    size_t bytes;   /* that planning holds on the rank that holds the most */
};

/* Claims are reduced over a binary tree of ranks. */
struct outcome simulation_plan(const struct write *write, enum owner_policy policy);

/* In order of chunk, each goes to the one of its writers that owns the fewest so far. */
struct outcome simulation_hdf5(const struct write *write);

#endif
