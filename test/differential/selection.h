/* Random selections in a dataset, and selections of as many elements in memory. */
#ifndef DIFFERENTIAL_SELECTION_H
#define DIFFERENTIAL_SELECTION_H

#include "dataset.h"

struct region {
    hsize_t start[H5S_MAX_RANK], length[H5S_MAX_RANK];
};

/* The arguments of H5Sselect_hyperslab. */
struct slab {
    hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
};

struct region region_whole(const struct dataset *dataset);
struct region region_draw(struct dice *dice, int dimensions, const struct region *within);

/* The smallest region of whole chunks around `region`, cut at the extent. */
struct region region_of_chunks(const struct dataset *dataset, const struct region *region);

/* Part `index` of `parts` nearly equal ones along a dimension. It may be empty. */
struct region region_part(const struct region *region, int dimension, int index, int parts);

struct slab slab_of(int dimensions, const struct region *region);

/* These give a dataspace with the dataset's extent. */
hid_t selection_of_slab(const struct dataset *dataset, const struct slab *slab);
hid_t selection_draw(struct dice *dice, const struct dataset *dataset, const struct region *within);

/* A region, and a buffer of just its shape. */
struct box {
    struct region region;
    size_t elements;
    hid_t file_space, memory_space;
};

struct box box_of(const struct dataset *dataset, struct region region);
void box_release(const struct box *box);

/* A dataspace, often of another shape, in which as many elements are selected as in `file_space`. */
hid_t selection_draw_memory(struct dice *dice, hid_t file_space);

#endif
