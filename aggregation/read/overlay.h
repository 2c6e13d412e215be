/* Reads that give what the file would hold if the pending writes were committed. All are local. */
#ifndef AGGREGATION_READ_OVERLAY_H
#define AGGREGATION_READ_OVERLAY_H

#include "aggregation/request/request.h"
#include "aggregation/store/schedule.h"

/*
 * After HDF5's own H5Dread, corrects the elements that lie in chunks with pending writes.
 * With `every_chunk` it does the whole read in HDF5's place, and the file need have no journal.
 */
bool overlay_read(struct dataset *dataset, const struct arguments *arguments, bool every_chunk,
                  struct failure *failure);

/*
 * Whether HDF5 must not be given the read, so that overlay_read() has to do `every_chunk`. It refuses a
 * dataset that has neither a fill value nor a stored chunk, and cannot know of the pending ones.
 */
bool overlay_replaces_hdf5(struct dataset *dataset);

/* For a routed read: delivers the pieces whose chunks have pending writes, and takes them out of the request.
 */
bool overlay_take_pending(const struct dataset *dataset, struct request *request, struct failure *failure);

/* If the chunk has pending writes, sets `pending` and gives the chunk as it would be stored. */
bool overlay_chunk(struct dataset *dataset, const uint64_t *corner, bool *pending, struct buffer *stored,
                   struct extent *extent, struct failure *failure);

/* Turns `bytes`, HDF5's answer to H5Dget_storage_size, into what it would be. */
bool overlay_storage_size(struct dataset *dataset, uint64_t *bytes, struct failure *failure);

/* Counts the chunks that have pending writes and are not yet in the file. */
bool overlay_count_new(struct dataset *dataset, uint64_t *count, struct failure *failure);

#endif
