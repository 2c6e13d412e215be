/*
 * Direct chunk calls on a dataset whose filters the program did not choose. It is given raw chunks, with a
 * mask that skips every filter, and what it gives is turned into a raw chunk for us to filter. All of these
 * are about the call's dataset.
 */
#ifndef INTERPOSE_POLICY_RAW_CHUNKS_H
#define INTERPOSE_POLICY_RAW_CHUNKS_H

#include "interpose/paths/path.h"

/* For H5Dwrite_chunk. Sets `is_raw` if it is, perhaps after decoding it into `room`. False if it cannot be
 * stored. */
bool raw_chunks_recognise(struct call *call, struct chunk_write *chunk, struct buffer *room,
                          struct failure *failure);

/* False if the program sees the chunks as they are stored; or with a failure, if it must not see them. */
bool raw_chunks_are_shown(struct call *call, struct failure *failure);

/* Whether HDF5 would have had a chunk there without our filters. If not, its own answer is the right one. */
bool raw_chunks_exist_at(struct call *call, const uint64_t *corner);

uint32_t raw_chunks_mask(const struct open_dataset *open);

/* Corrects what a query says of a stored chunk. Any of the three may be NULL. */
void raw_chunks_describe(const struct open_dataset *open, unsigned *mask, uint64_t *address, uint64_t *bytes);

/* Says once that such a dataset's bytes cannot be reached without HDF5. */
void raw_chunks_warn_of_address(const struct open_dataset *open);

#endif
