/* The state that the steps of a routed read pass to one another. */
#ifndef AGGREGATION_READ_READING_H
#define AGGREGATION_READ_READING_H

#include "aggregation/filtering/chunk_filter.h"
#include "aggregation/request/request.h"
#include "aggregation/store/schedule.h"

/* A stored chunk that this rank needs raw, for itself or for others. */
struct wanted_chunk {
    uint64_t chunk;
    struct extent extent;
    const struct piece *piece; /* this rank's own, or NULL */
    bool is_worth_keeping;     /* another read is likely to want it */

    /* Set by the decode step. */
    unsigned char *raw;
    struct cached_chunk *cached; /* or NULL */
    const unsigned char *stored; /* NULL if the file need not be read */
    bool was_decoded;
};

/* One read, on one rank. */
struct reading {
    struct dataset *dataset;
    struct request *request;
    struct chunk_filter filter;
    struct wanted_chunk *wanted; /* those of the request's pieces, in order of chunk */
    size_t wanted_count;
};

#endif
