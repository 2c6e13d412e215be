/*
 * Our encoder in the place of zlib, under HDF5's own gzip filter. A spare thread may have encoded a copy of
 * the chunk ahead, and its result is taken only if the input is the same byte for byte. So the copies can be
 * dropped at any time, and the stored bytes never depend on them.
 */
#ifndef AGGREGATION_SERIAL_GZIP_FILTER_H
#define AGGREGATION_SERIAL_GZIP_FILTER_H

#include "aggregation/engine/dataset.h"
#include "aggregation/geometry/piece.h"

/* One dataset's copies, by a sample of their bytes. Starts zeroed. */
struct encoded_ahead {
    struct map chunks;
};

/* False if the dataset's chunks never pass through the gzip filter. */
bool gzip_filter_is_used(const struct dataset *dataset);

/* For a piece that is a whole chunk, and is about to go to HDF5. Does nothing without a thread or memory. */
void gzip_filter_encode_ahead(struct encoded_ahead *ahead, const struct dataset *dataset,
                              const struct piece *piece, struct source *source);

/* As zlib's compress2(), with `*out_bytes` the room at first. False if it is left to zlib. */
bool gzip_filter_encode(struct encoded_ahead *ahead, const struct dataset *dataset, unsigned level,
                        const void *in, size_t in_bytes, void *out, size_t *out_bytes);

void gzip_filter_drop(struct encoded_ahead *ahead);

#endif
