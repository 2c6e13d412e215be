/* The command line. */
#ifndef TOOLS_BENCH_OPTIONS_H
#define TOOLS_BENCH_OPTIONS_H

#include "support/settings/settings.h"
#include "tools/bench/derive.h"
#include "tools/bench/pattern.h"
#include "tools/bench/writer.h"

/* A size that is 0, or a shape without dimensions, leaves the choice to the pattern. */
struct options {
    bool patterns[PATTERNS];
    bool writers[WRITERS];
    uint64_t size_bytes;
    struct shape shape;
    uint64_t chunk_bytes;
    struct shape chunk;
    unsigned variables;
    const char *filters_text;
    struct compress_request filters;
    unsigned iterations;
    bool warm_up;
    bool sync;
    bool serial;
    enum field field;
    enum derived derived;   /* DERIVEDS for the input as it is */
    const char *input_file; /* NULL for a built-in field */
    const char *input_dataset;
    const char *directory;
    const char *library;
    const char *netcdf; /* the library to write through; NULL for HDF5's own calls */
    const char *json_path;
    const char *svg_path;
    bool forwarded_calls;
    bool debug;
};

/* Exits after --help or --version, and with EXIT_USAGE and the cause for a mistake. Calls no MPI. */
void options_parse(struct options *options, int argc, char **argv);

#endif
