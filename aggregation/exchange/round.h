/* The state that the steps of a write pass to one another. */
#ifndef AGGREGATION_EXCHANGE_ROUND_H
#define AGGREGATION_EXCHANGE_ROUND_H

#include "aggregation/chunk/builder.h"
#include "aggregation/plan/plan.h"

/* What an owner knows about one of its chunks. */
struct chunk_record {
    const struct claim *claim; /* its index, the bytes written and the number of writers */
    struct placement *placement;
    bool complete; /* the pieces overwrite all of it, so the old chunk is not read */
    bool disjoint;

    /* In order of application. The exchange leaves here the ones that the filter step is to apply. */
    const struct piece *pieces;
    size_t piece_count;

    unsigned char *raw; /* where the exchange assembled it, or NULL if it had no need to */
};

/* This rank's chunks in one round. */
struct round {
    struct write *write;
    size_t number;
    struct chunk_record *records; /* in order of chunk */
    size_t count;
    struct pieces pieces; /* of all writers; another rank's source_origin is its place in the stream */
    struct buffer *raw;   /* the chunks that the exchange assembles */
    struct buffer *stored;
    bool has_threads; /* others are filtering it, as `batch` */
    struct pool_batch batch;
};

/* One write, on one rank. */
struct write {
    struct dataset *dataset;
    struct source *source;
    struct plan plan;
    struct chunk_filter filter;
    unsigned threads;
};

#endif
