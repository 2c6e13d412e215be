/* The ways in which ranks divide a dataset and write it. */
#ifndef TOOLS_BENCH_PATTERN_H
#define TOOLS_BENCH_PATTERN_H

#include "tools/bench/grid.h"

#include <stdbool.h>

/* The arguments of one H5Dwrite. */
struct write {
    hid_t memory_space;
    hid_t file_space;
    unsigned char *values;
    unsigned variable;
    struct box box; /* what is selected in the file, if that is one box */
};

/* One rank's writes, made ready before the clock starts. Every rank has the same number. */
struct writes {
    size_t count;
    struct write *each;
};

struct pattern {
    const char *name;
    const char *meaning;
    void (*prepare)(struct writes *writes, const struct grid *grid);

    /* Defaults. A pattern has either a shape or a size for each rank. With no chunk, a step is one. */
    struct shape shape;
    uint64_t rank_bytes;
    struct shape chunk;
    uint64_t chunk_bytes;
    unsigned variables; /* 0 if it has just one, whatever the options say */

    bool extends;        /* the dataset grows by one step before each write */
    bool independent;    /* under h5sluice; HDF5 alone can only write filtered data collectively */
    bool defers;         /* h5sluice runs with DEFER, unless the user has set that */
    bool reads;          /* what HDF5 alone has written; h5sluice runs with READS likewise */
    bool reopens;        /* the file is closed and opened again before each step */
    double work_seconds; /* of computing before each step; h5sluice then runs with BACKGROUND likewise */
};

enum { PATTERNS = 16 };

extern const struct pattern patterns[PATTERNS];

/* A write of `box`, which may be empty. */
struct write write_box(const struct grid *grid, const struct box *box);

void writes_free(struct writes *writes);

#endif
