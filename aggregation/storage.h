/*
 * A dataset's chunk index: where chunks are, and where HDF5 puts new ones.
 *
 * HDF5 tells neither cheaply, so we ask it to read or write a stand-in buffer. The MPI_File wrappers
 * recognise that pointer, move no data, and hand us the offset that HDF5 chose.
 */
#ifndef AGGREGATION_STORAGE_H
#define AGGREGATION_STORAGE_H

#include "aggregation/dataset.h"

struct extent {
    uint64_t offset; /* in the file, user block included */
    uint32_t bytes;  /* 0 if the chunk is not allocated */
    uint32_t mask;
};

extern char storage_stand_in[1];

/* For the wrappers of MPI_File_read_at and MPI_File_write_at, when their buffer is the stand-in. */
int storage_intercept(MPI_Offset offset, int count, MPI_Datatype type, MPI_Status *status);

/* True if those wrappers see the calls that HDF5 makes on this file. Local, and harmless if they do not. */
bool storage_is_intercepted(const struct file *file);

/* Local. */
bool storage_locate(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                    struct failure *failure);
bool storage_read(const struct dataset *dataset, const struct extent *extent, void *out,
                  struct failure *failure);

/* False if the chunk index or this HDF5 cannot take a stored chunk of that size. */
bool storage_check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure);

/* What the chunk index may take in the file for one more chunk. */
uint64_t storage_index_bytes(const struct dataset *dataset);

/* Local. Allocates beforehand what storage_place() needs. */
bool storage_prepare(const struct dataset *dataset, struct failure *failure);

/* Every rank, for every chunk, in one order. Enters the size and mask of `fresh`, and sets its offset. */
bool storage_place(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                   struct extent *fresh, struct failure *failure);

/*
 * H5Dwrite_chunk leaves the chunk's previous filter mask in a one-entry cache, which in a parallel file
 * only the next such call replaces. While that may be wrong, HDF5 cannot be trusted to read the dataset,
 * and storage_locate() corrects the mask. The answer is the same on every rank.
 */
bool storage_has_stale_mask(const struct dataset *dataset);

/* After storage_prepare() and the program's own H5Dwrite_chunk with `mask`, over what storage_locate() gave
 * as `old`. */
void storage_note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                               uint32_t mask);

/* After a shrink, which empties that cache. */
void storage_forget_stale_mask(const struct dataset *dataset);

/*
 * The cache also ends with a rank's last handle. So must the correction, because the next dataset to be
 * opened at that address may be a new one, created or copied in the place of a deleted one. Both are local.
 */
extern _Atomic bool storage_has_corrected; /* any mask, in any file */
bool storage_corrects_mask(const struct file *file, uint64_t address);
void storage_note_first_handle(const struct file *file, uint64_t address);

#endif
