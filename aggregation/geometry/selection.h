/* The selected elements of a dataspace, in the order in which HDF5 transfers them. */
#ifndef AGGREGATION_GEOMETRY_SELECTION_H
#define AGGREGATION_GEOMETRY_SELECTION_H

#include "aggregation/geometry/layout.h"
#include "support/hdf5/real_hdf5.h"

/* One dimension of a regular hyperslab. Blocks do not overlap, even when there is only one. */
struct slab {
    uint64_t start;
    uint64_t stride;
    uint64_t count;
    uint64_t block;
};

struct selection {
    uint64_t elements;
    unsigned dimensions;
    uint64_t extent[MAX_DIMENSIONS];
    uint64_t last[MAX_DIMENSIONS];     /* the highest coordinate that is selected */
    struct layout *irregular;          /* runs of row-major offsets in the extent; NULL if regular */
    struct slab slabs[MAX_DIMENSIONS]; /* if regular */
};

/* Any selection offset is applied. Call selection_free() whatever the result. */
bool selection_read(struct selection *selection, hid_t space, struct failure *failure);
void selection_free(struct selection *selection);

/* The selection within an array of its extent. The result may point to `storage`. */
const struct layout *selection_layout(const struct selection *selection, struct strided_layout *storage,
                                      uint64_t *origin);

#endif
