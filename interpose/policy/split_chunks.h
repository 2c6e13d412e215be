/* Calls that name one of the program's own chunks, in a dataset that H5SLUICE_COMPRESS stores in smaller
 * ones. */
#ifndef INTERPOSE_POLICY_SPLIT_CHUNKS_H
#define INTERPOSE_POLICY_SPLIT_CHUNKS_H

#include "aggregation/request/request.h"
#include "interpose/policy/chunk_shape.h"
#include "interpose/policy/route.h"

struct split_call {
    const struct real_hdf5 *table;
    bool served; /* otherwise `call` holds only the name and the hush, and `h5` is not this library */
    struct call call;
    hid_t id;
    struct chunking chunking;
    struct open_dataset *handle; /* NULL unless the dataset is routed */
    struct arguments arguments;
    struct failure failure;
};

/* False unless the dataset is split. Otherwise one of the next four must follow, and gives the call's result.
 */
bool split_chunks_begin(struct split_call *split, const struct library *library, const char *function,
                        hid_t id);

herr_t split_chunks_write(struct split_call *split, const uint64_t *corner, size_t bytes, const void *raw);

/* As H5Dread_chunk2() does, it gives only the size if there is no room. NULL is room enough. */
herr_t split_chunks_read(struct split_call *split, const uint64_t *corner, uint32_t *mask, void *out,
                         size_t *capacity);

herr_t split_chunks_size(struct split_call *split, const uint64_t *corner, uint64_t *bytes);

/* Fails. A stored size would make a program give H5Dread_chunk too little room for its own chunk. */
herr_t split_chunks_locate(struct split_call *split);

/* Puts the program's own chunk, and no filters, in the list that H5Dget_create_plist gave for a split
 * dataset. */
void split_chunks_restore_list(const struct library *library, hid_t id, hid_t list);

#endif
