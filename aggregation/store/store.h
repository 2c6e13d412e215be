/*
 * The chunk store: the only code that knows how a stored chunk is found, read, placed and written, and how
 * HDF5's masks, caches and versions get in the way. A back end fills in this table, and keeps its state after
 * it. The serial one has only what a write of new chunks and a routed read need.
 *
 * Even a lookup changes HDF5's metadata cache, and can start its flush, with barriers. So what is collective
 * here is called by every rank in one order, failed or not. A failure is this rank's alone, unless it is
 * agreed.
 */
#ifndef AGGREGATION_STORE_STORE_H
#define AGGREGATION_STORE_STORE_H

#include "aggregation/engine/dataset.h"
#include "aggregation/store/schedule.h"

/* What has happened to a dataset without the store's part. */
enum store_event {
    STORE_CREATED,
    STORE_CREATED_AMENDED, /* by create() */
    STORE_CHANGED,         /* HDF5 may have stored chunks; address 0 stands for any dataset */
    STORE_FIRST_HANDLE,    /* this rank has opened it, and has no other handle */
};

/* Remade chunks that a resize is going to store. */
struct store_needs {
    uint64_t chunks;
    uint64_t bytes;
    uint64_t largest_bytes;
};

struct file_bounds {
    uint64_t superblock_offset;
    uint64_t end; /* of what HDF5 has allocated */
};

typedef hid_t store_creator(const void *context, hid_t creation_list);

struct store {
    /* Collective, unless the program's own call would have looked this chunk up on this rank. */
    bool (*locate)(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                   struct failure *failure);

    /* These are local. */
    bool (*read)(const struct dataset *dataset, uint64_t chunk, const struct extent *extent, void *out,
                 struct failure *failure);
    bool (*check_size)(const struct dataset *dataset, uint64_t stored_bytes, struct failure *failure);
    bool (*hdf5_can_read)(const struct dataset *dataset);              /* the same on every rank */
    bool (*hdf5_can_read_collectively)(const struct dataset *dataset); /* likewise */
    void (*note)(struct file *file, uint64_t address, enum store_event event);
    void (*note_direct_write)(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                              uint32_t mask);

    /*
     * A write, all collective. begin() gives NULL, and agrees, if any rank has failed. find() sets each
     * `old`. place() shares a round's sizes and masks and sets their offsets; it agrees, and changes nothing
     * if any rank has failed or the chunks will not fit. end() is false if the index points at chunks that
     * were not written.
     */
    struct placing *(*begin)(const struct dataset *dataset, struct schedule *schedule,
                             struct failure *failure);
    void (*find)(struct placing *placing, struct failure *failure);
    bool (*place)(struct placing *placing, size_t round, struct failure *failure);
    void (*write)(struct placing *placing, size_t round, const unsigned char *stored,
                  struct failure *failure);
    bool (*end)(struct placing *placing);

    /* Collective, and last in every write, even of nothing. Leaves things as HDF5's own write would. */
    void (*after_write)(const struct dataset *dataset, bool wrote, struct failure *failure);

    /* Local. Secures what it takes to grow from `kept` to the dataset's grid, and to store those chunks. */
    bool (*prepare_resize)(const struct dataset *dataset, const uint64_t *kept, struct store_needs needs,
                           struct failure *failure);

    /* Collective. H5Dset_extent from the extent of the dataset's grid, where no chunk has to be rewritten. */
    void (*set_extent)(const struct dataset *dataset, const uint64_t *extent, struct failure *failure);

    /* Collective. If HDF5 would get this dataset wrong, creates it from an amended list; else gives -1. */
    hid_t (*create)(struct file *file, hid_t creation_list, store_creator *creator, const void *context);

    /* The file as plain bytes, for its journals. read_bytes() gives how many there were. All are local. */
    struct file_bounds (*bounds)(const struct file *file);
    size_t (*read_bytes)(const struct file *file, uint64_t offset, void *out, size_t bytes);
    bool (*write_bytes)(const struct file *file, uint64_t offset, const void *data, size_t bytes,
                        struct failure *failure);

    /* Collective, as the file closes. Cuts it at HDF5's end. */
    void (*trim)(struct file *file);

    /* Collective, from deep inside HDF5's close, so it touches no metadata. Frees the store. */
    void (*close)(struct file *file);

    /*
     * NULL unless only reading a chunk tells its mask. A routed read then uses these two, which are local, in
     * the place of locate() and read(): the first sets the extent's size, and the second its mask.
     */
    bool (*measure)(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                    struct failure *failure);
    bool (*read_with_mask)(const struct dataset *dataset, uint64_t chunk, struct extent *extent, void *out,
                           struct failure *failure);

    bool may_link; /* write() may choose linked-chunk I/O where the schedule leaves it the choice */
};

static inline const struct store *store_of(const struct dataset *dataset)
{
    return dataset->file->store;
}

#endif
