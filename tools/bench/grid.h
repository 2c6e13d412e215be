/*
 * The datasets that the benchmark writes: their shape, their chunks and the value of every element.
 *
 * Chunk k holds the k-th run of the source's elements, and the source repeats as often as needed. It never
 * repeats within a codec's reach, so repetition gives a codec nothing that the original would not.
 */
#ifndef TOOLS_BENCH_GRID_H
#define TOOLS_BENCH_GRID_H

#include "tools/bench/source.h"

#include <stdint.h>

enum { GRID_MAX_DIMS = 8 };

struct shape {
    int dims; /* 0 if none was given */
    hsize_t length[GRID_MAX_DIMS];
};

struct box {
    hsize_t start[GRID_MAX_DIMS];
    struct shape shape;
};

struct grid {
    const struct source *source;
    struct shape shape;
    struct shape chunk;
    unsigned variables;  /* datasets of that shape */
    hsize_t first_chunk; /* the number of this one's, counted through them all */
};

struct shape_text {
    char text[GRID_MAX_DIMS * 21];
};

/* UINT64_MAX if there are more. */
uint64_t shape_elements(const struct shape *shape);

/* Such as 16x126x126. */
struct shape_text shape_text(const struct shape *shape);

/* Of all the variables. */
uint64_t grid_bytes(const struct grid *grid);

/* The grid whose values are those of that variable. */
struct grid grid_of_variable(const struct grid *grid, unsigned variable);

/* The whole chunks of one of `ranks`, which divide the dimensions from `first_dim` on. It may be empty. */
struct box grid_share(const struct grid *grid, int first_dim, int rank, int ranks);

/* The coordinates of the element of `box` that has this index in row-major order. */
void box_locate(const struct box *box, hsize_t index, hsize_t *at);

void box_select(const struct box *box, hid_t space);

/* Stores the values of the `count` elements from `at` along the fastest dimension. Gives their end. */
unsigned char *grid_copy_run(const struct grid *grid, const hsize_t *at, hsize_t count, unsigned char *to);

/* Stores the values of `box` in row-major order. Gives their end. */
unsigned char *grid_copy_box(const struct grid *grid, const struct box *box, unsigned char *to);

#endif
