/*
 * The ways that a dataset's calls can take. It gets one when it is adopted.
 *
 * Each function acts on the call's dataset. It gives false if the call is still to be made by HDF5, just as
 * the program gave it. Otherwise it has been made, or has failed: in HDF5, or with a cause in `failure`. If
 * that is set beforehand, the function still joins whatever the other ranks do.
 */
#ifndef INTERPOSE_PATHS_PATH_H
#define INTERPOSE_PATHS_PATH_H

#include "aggregation/request/transfer_list.h"
#include "interpose/registry/call.h"

/* The arguments of H5Dwrite_chunk. */
struct chunk_write {
    hid_t transfer_list;
    uint32_t mask;
    const uint64_t *corner;
    size_t bytes;
    const void *data;
    bool is_raw; /* the whole chunk, which has yet to be filtered */
};

/* HDF5's own call stands for a function that is NULL. */
struct dataset_path {
    bool (*write)(struct call *call, const struct arguments *arguments, struct failure *failure);
    bool (*write_chunk)(struct call *call, const struct chunk_write *chunk, struct failure *failure);
    bool (*read)(struct call *call, const struct arguments *arguments, struct failure *failure);
    bool (*resize)(struct call *call, const uint64_t *extent, bool only_grow, struct failure *failure);
};

/* Writes are HDF5's own, but for rounding. So are reads, unless the file is read-only and routes them. */
extern const struct dataset_path forward_path;

/* HDF5 keeps the data, and we make its filtering cheap. */
extern const struct dataset_path serial_path;

/* The six steps of a write, by all ranks, within the call. */
extern const struct dataset_path direct_path;

/* Writes are deferred. */
extern const struct dataset_path journal_path;

static inline const struct dataset_path *path_of(const struct open_dataset *open)
{
    static const struct dataset_path *const paths[PATHS] = {[PATH_FORWARD] = &forward_path,
                                                            [PATH_SERIAL] = &serial_path,
                                                            [PATH_DIRECT] = &direct_path,
                                                            [PATH_JOURNAL] = &journal_path};
    return paths[open->path];
}

/* Starts the call's work only if it takes HDF5 to tell. */
static inline enum transfer_mode path_transfer_mode(struct call *call, hid_t transfer_list)
{
    if (transfer_list == H5P_DEFAULT || !h5.Pget_dxpl_mpio)
        return TRANSFER_INDEPENDENT;
    call_work(call);
    return transfer_list_mode(transfer_list);
}

#endif
