/*
 * A two-dimensional dataset of ints, /NAME in NAME.h5, beside a model of what it should hold. Closing it
 * leaves the model in NAME.expected, for check_grids.c to hold against the file without h5sluice.
 */
#ifndef TEST_HARNESS_PROGRAMS_GRID_H
#define TEST_HARNESS_PROGRAMS_GRID_H

#include "common.h"

enum axis { ROWS, COLUMNS };

struct box {
    hsize_t start[2], count[2];
};

struct grid_shape {
    hsize_t extent[2], chunk[2];
    bool fixed;                  /* otherwise the rows are unlimited */
    void (*set_pipeline)(hid_t); /* the default is shuffle and deflate */
};

struct grid {
    char name[64], path[80];
    MPI_Comm comm;
    int rank, ranks;
    hid_t file, dataset;
    hid_t transfer; /* collective, unless a test changes it */
    hsize_t extent[2];
    int *model;
    char errors[4096]; /* the descriptions on the error stack after the last grid_try() */
};

/* Part `index` of `parts` nearly equal ones. */
struct box box_part(struct box box, enum axis axis, int index, int parts);

/* Each version of an element has another value. Version 0 is the fill value. */
int grid_value(unsigned version, hsize_t row, hsize_t column);
int *grid_values(struct box box, unsigned version);

hid_t grid_creation_list(struct grid_shape shape);

/* These are collective. */
struct grid grid_create(const char *name, MPI_Comm comm, struct grid_shape shape);
struct grid grid_create_in(hid_t file, const char *name, MPI_Comm comm, struct grid_shape shape);
void grid_open(struct grid *grid);
void grid_close_file(struct grid *grid);
void grid_resize(struct grid *grid, hsize_t rows);
void grid_close(struct grid *grid);

/* Each rank writes its part of `box` in one call, and the model follows. */
void grid_write_shared(struct grid *grid, struct box box, enum axis axis, unsigned version);

/* These are local. */
struct box grid_whole(const struct grid *grid);
hid_t grid_select(const struct grid *grid, struct box box);
herr_t grid_write(struct grid *grid, struct box box, unsigned version);
herr_t grid_try(struct grid *grid, herr_t result);
void grid_note(struct grid *grid, struct box box, unsigned version);
bool grid_holds(const struct grid *grid, struct box box, unsigned version);
void grid_expect(const struct grid *grid, hid_t transfer);

/* Saves the model and frees the grid, for a test that closes the file in its own way. */
void grid_leave(struct grid *grid);

#endif
