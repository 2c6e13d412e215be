/*
 * Our own deflate encoder. It gives each byte plane the quickest parser that keeps the chunk within a small
 * allowance of what a search like zlib's makes of it.
 */
#ifndef FILTERS_DEFLATE_ENCODER_ENCODER_H
#define FILTERS_DEFLATE_ENCODER_ENCODER_H

#include "filters/codec.h"

struct encoder;

/* For free(), or NULL if memory is short. It needs no more later. */
struct encoder *encoder_create(void);

/* A stretch of the input, and what it becomes: whole blocks that start and end on a byte. */
struct encoder_part {
    size_t begin, end;
    uint8_t *out; /* with room for encoder_bound() */
    size_t out_bytes;
};

size_t encoder_bound(size_t in_bytes);

/*
 * Writes raw deflate data for some parts of the job's input, at level 1 to 9. The parts share one allowance.
 * None comes out longer than it is in stored blocks.
 */
void encoder_run(struct encoder *encoder, const struct codec_job *job, struct encoder_part *parts,
                 size_t count);

#endif
