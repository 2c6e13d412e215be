/*
 * A large chunk is encoded in slices, so that several threads can share it. A slice is the same stretch of
 * each byte plane, and so can spend its allowance as a chunk does. The result does not depend on the threads.
 */
#ifndef FILTERS_DEFLATE_SLICES_H
#define FILTERS_DEFLATE_SLICES_H

#include "filters/deflate/encoder/encoder.h"

/* What is kept from chunk to chunk. It starts zeroed. */
struct slicer {
    struct encoder *encoders[SETTINGS_MAX_THREADS]; /* the first is the calling thread's */
    struct slice *slices;
    size_t slice_room;
};

size_t slices_bound(size_t in_bytes);

/*
 * Writes the job's input as raw deflate data, and sets its Adler-32. It takes the room of slices_bound(), but
 * comes out at most 0.02% and 5 bytes longer than the input.
 */
bool slices_encode(struct slicer *slicer, struct codec_job *job, uint32_t *adler);

void slices_release(struct slicer *slicer);

#endif
