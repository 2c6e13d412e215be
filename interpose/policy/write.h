/*
 * The calls that change a dataset, from their identifier to its path. Each gives false if HDF5 is still to
 * make the call, just as the program gave it.
 */
#ifndef INTERPOSE_POLICY_WRITE_H
#define INTERPOSE_POLICY_WRITE_H

#include "interpose/paths/path.h"

bool write_dataset(struct call *call, hid_t id, struct arguments arguments);

/* The arrays of H5Dwrite_multi or H5Dread_multi. */
struct many_transfers {
    size_t count;
    const hid_t *ids, *memory_types, *memory_spaces, *file_spaces;
    hid_t transfer_list;
    const void *const *buffers;
};

static inline bool many_transfers_are_complete(const struct many_transfers *many)
{
    return many->ids && many->memory_types && many->memory_spaces && many->file_spaces && many->buffers;
}

static inline struct arguments many_transfers_item(const struct many_transfers *many, size_t i)
{
    return (struct arguments){many->memory_types[i], many->memory_spaces[i], many->file_spaces[i],
                              many->transfer_list, many->buffers[i]};
}

bool write_datasets(struct call *call, const struct many_transfers *many);
bool write_chunk(struct call *call, hid_t id, struct chunk_write chunk);
bool write_extent(struct call *call, hid_t id, const uint64_t *extent, bool only_grow);

#endif
