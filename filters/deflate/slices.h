/*
 * A large chunk is encoded in slices, so that several threads can share it. A slice is the same stretch of
 * each byte plane, and so can spend its allowance as a chunk does. The result does not depend on the threads.
 */
#ifndef FILTERS_DEFLATE_SLICES_H
#define FILTERS_DEFLATE_SLICES_H

#include "filters/deflate/encoder/encoder.h"

/* The room that slices take beyond encoder_bound(). */
size_t slices_extra_bytes(size_t in_bytes);

/*
 * As encoder_run(), and sets the input's Adler-32. `encoders` has a place for each of the job's threads, and
 * keeps those that are made. Gives 0 if the chunk is better encoded whole.
 */
size_t slices_encode(struct encoder **encoders, const struct codec_job *job, bool thorough, uint32_t *adler);

#endif
