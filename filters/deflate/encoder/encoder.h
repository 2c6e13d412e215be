/*
 * Our own deflate encoder. It gives each byte plane the quickest parser that keeps the chunk within a
 * small allowance of what a search like zlib's would make of it.
 */
#ifndef FILTERS_DEFLATE_ENCODER_ENCODER_H
#define FILTERS_DEFLATE_ENCODER_ENCODER_H

#include "filters/codec.h"

struct encoder;

/* For free(), or NULL if memory is short. It needs no more later. */
struct encoder *encoder_create(void);

size_t encoder_bound(size_t in_bytes);

/* Writes raw deflate data for level 1 to 9, and gives its size. With `thorough` there is no allowance. */
size_t encoder_run(struct encoder *encoder, const struct codec_job *job, bool thorough);

/* A stretch of the input, and what it becomes: whole blocks that start and end on a byte. */
struct encoder_part {
    size_t begin, end;
    uint8_t *out; /* with room for encoder_part_bound() */
    size_t out_bytes;
};

enum { ENCODER_MAX_PARTS = 16, ENCODER_MAX_PART_BYTES = 512 * 1024 };

size_t encoder_part_bound(size_t in_bytes);

/* The same for some parts of the job's input, in order, which share one allowance. */
void encoder_run_parts(struct encoder *encoder, const struct codec_job *job, bool thorough,
                       struct encoder_part *parts, size_t count);

#endif
