/* A random dataset: its type, shape, creation list and pipeline. */
#ifndef DIFFERENTIAL_DATASET_H
#define DIFFERENTIAL_DATASET_H

#include "dice.h"

/* What the rules file says of a dataset. Zero leaves a key out. */
struct rule {
    bool disable, defer;
    const char *deflate, *pipeline;
    char chunk[48];
    unsigned keep_bits;
};

struct dataset {
    char name[16]; /* a copy's has the same first two letters */
    hid_t type;
    int dimensions;
    hsize_t extent[H5S_MAX_RANK], maximum[H5S_MAX_RANK], chunk[H5S_MAX_RANK];
    hsize_t limit[H5S_MAX_RANK]; /* how far a sequence may grow it */
    hid_t creation;
    hid_t unfiltered_creation; /* the same without the pipeline, for the reference */
    bool never_filled, edges_unfiltered;
    bool surely_written; /* since its creation */
    struct rule rule;

    bool plain;      /* it asks for no filter, and COMPRESS or its rule gives it some */
    bool contiguous; /* nor for chunks; `chunk` is then only the reference's */
    bool huge;       /* enough for a collective write to bypass the journals, or a serial one HDF5 */

    bool deflated, has_typed_filter;
    bool is_gzip;         /* it has no filter but shuffle and then deflate */
    bool lacks_codec;     /* h5sluice has none for one of its filters */
    bool bytes_are_hdf5s; /* given DEFLATE=zlib, each stored chunk must be what HDF5 would store */

    /*
     * When HDF5 rewrites a chunk and its size stays the same, the old filter mask stays too, even in a serial
     * program. Where the size does not tell the mask, a sequence leaves all rewriting to h5sluice.
     */
    bool hdf5_may_rewrite;
};

/* `serial` makes large datasets commoner: only those reach h5sluice's threads in a serial file. */
void dataset_draw(struct dataset *dataset, struct dice *dice, unsigned index, bool plain, bool serial);
struct dataset dataset_copy(const struct dataset *dataset, unsigned number);
void dataset_release(struct dataset *dataset);

bool dataset_is_one_chunk(const struct dataset *dataset);
bool dataset_is_rounded(const struct dataset *dataset);

/* Whether h5sluice creates it otherwise than the program asks. */
bool dataset_is_altered(const struct dataset *dataset);

/* Its size at `limit`. */
size_t dataset_most_bytes(const struct dataset *dataset);

/* Creates it in `file` at its present extent. */
hid_t dataset_create(const struct dataset *dataset, hid_t file, hid_t creation);

/* An empty copy with the pipeline, which HDF5 alone keeps in memory until the handle is closed. */
hid_t dataset_create_twin(const struct dataset *dataset);

/* The stored bytes of the chunk at `corner`, or NULL if it has none. */
unsigned char *dataset_read_chunk(hid_t handle, const hsize_t *corner, size_t *bytes, uint32_t *mask);

hsize_t product(int count, const hsize_t *factors);

#endif
