/* A chunk's filters, run by our own codecs in HDF5's standard formats: bytes in, bytes out. */
#ifndef FILTERS_PIPELINE_H
#define FILTERS_PIPELINE_H

#include "filters/crew.h"
#include "support/failure.h"
#include "support/settings/settings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers under which HDF5 knows these filters. */
enum filter_id {
    FILTER_DEFLATE = 1,
    FILTER_SHUFFLE = 2,
    FILTER_FLETCHER32 = 3,
    FILTER_LZ4 = 32004,
    FILTER_ZSTD = 32015,
};

enum { PIPELINE_MAX_STAGES = 32 };

/* Set the first two fields, zero the rest, then call pipeline_append() for each filter. */
struct pipeline {
    enum deflate_mode deflate_mode;
    size_t element_bytes; /* of the dataset's type: a hint for the encoders */
    size_t stage_count;
    struct pipeline_stage {
        enum filter_id id;
        unsigned parameter;
    } stages[PIPELINE_MAX_STAGES];

    /*
     * 0, or the element size by which the input is already shuffled. Deflate alone then gives the bytes that
     * shuffle and deflate give for the raw chunk. Like `element_bytes`, it need not be true.
     */
    size_t shuffled_bytes;
};

/* Codec state and scratch buffers, kept from chunk to chunk. One thread uses it at a time. */
struct pipeline_state;

/* Whether we have a codec for this filter, even if its library is missing on this machine. */
bool pipeline_knows(unsigned id);

/*
 * Adds a filter with the parameters that HDF5 stores for it, and loads the libraries that it needs.
 * False if no codec of ours can run it exactly so on this machine.
 */
bool pipeline_append(struct pipeline *pipeline, unsigned id, const unsigned *values, size_t value_count);

/* The most that pipeline_encode() can make of `raw_bytes`. */
size_t pipeline_bound(const struct pipeline *pipeline, size_t raw_bytes);

/* NULL if memory is short. */
struct pipeline_state *pipeline_state_create(void);
void pipeline_state_destroy(struct pipeline_state *state);

/* Whether a crew could speed up pipeline_encode() on chunks of that size. */
bool pipeline_can_share(size_t raw_bytes);

/* Holds for the encoding that follows. A new state has no crew. */
void pipeline_state_set_crew(struct pipeline_state *state, struct crew crew);

/*
 * Runs every filter, so the chunk's filter mask is 0. `stored` has room for pipeline_bound() bytes.
 * The same input always gives the same output, whatever `state` has seen before and whatever its crew.
 * Our deflate encoder needs that room to work in, but its result fits HDF5's own buffer for compress2().
 */
bool pipeline_encode(const struct pipeline *pipeline, struct pipeline_state *state, const void *raw,
                     size_t raw_bytes, void *stored, size_t *stored_bytes, struct failure *failure);

/* pipeline_pad() can add this many bytes or any more. Some smaller amounts fit no padding of a codec. */
enum { PIPELINE_SURE_PADDING_BYTES = 10 };

/*
 * Lengthens a chunk that went through every filter by `extra_bytes`, for which it has room, such that it
 * decodes as before. False, with nothing changed, unless the pipeline ends in a codec, or a codec and a
 * checksum, and that codec has padding of this size.
 */
bool pipeline_pad(const struct pipeline *pipeline, void *stored, size_t stored_bytes, size_t extra_bytes);

/*
 * Undoes the filters whose bit in `skip_mask` is clear. It fails unless exactly `raw_bytes` come out,
 * and whatever `stored` claims, allocates no more than a chunk of that size can need.
 */
bool pipeline_decode(const struct pipeline *pipeline, struct pipeline_state *state, uint32_t skip_mask,
                     const void *stored, size_t stored_bytes, void *raw, size_t raw_bytes,
                     struct failure *failure);

#endif
