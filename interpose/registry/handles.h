/*
 * The program's identifiers of files and datasets, each with its records. It can close one where no wrapper
 * sees it. But HDF5 gives no identifier twice before it shuts down, so a handle that is left over is never
 * found again, and a record counts only while HDF5 still knows one of its handles.
 */
#ifndef INTERPOSE_REGISTRY_HANDLES_H
#define INTERPOSE_REGISTRY_HANDLES_H

#include "interpose/registry/open_datasets.h"

struct handle {
    hid_t id;
    bool is_file;
    struct open_file *file;       /* NULL if it is in none that we know */
    struct open_dataset *dataset; /* NULL unless it is a dataset in a tracked file */
    LIST_ENTRY(handle) in_file, in_dataset;
};

static inline struct handle *handles_find(const struct registry *registry, hid_t id)
{
    return map_get(&registry->handles, (uint64_t)id);
}

/* For an identifier that has none. Now and then it drops those that have been closed. */
bool handles_add(struct registry *registry, hid_t id, struct open_file *file, struct open_dataset *dataset,
                 struct failure *failure);

/* Call no HDF5. The second drops those of one file, and the third those of no MPI-IO file. */
void handles_drop(struct registry *registry, struct handle *handle);
void handles_drop_file(struct registry *registry, struct open_file *file);
void handles_drop_serial(struct registry *registry);

/* Drops those of the file that have been closed. */
void handles_sweep_file(struct registry *registry, struct open_file *file);

/* Gives the dataset one of its identifiers that is still open. False, and it is gone, if there is none. */
bool handles_revive(struct registry *registry, struct open_dataset *dataset);

#endif
