/* One rank's arguments to a write or a read, and how the ranks share a dataset among them. */
#ifndef DIFFERENTIAL_TRANSFER_H
#define DIFFERENTIAL_TRANSFER_H

#include "selection.h"

struct sharing {
    enum sharing_pattern {
        SHARE_BLOCKS,      /* each writes all of its part of the region */
        SHARE_INTERLEAVED, /* each writes every n-th row of it */
        SHARE_FIELDS,      /* each writes every n-th field of all of it */
        SHARE_LONE_WRITER, /* one writes anything in it */
        SHARE_SCRAPS,      /* each writes anything in its part */
        SHARE_OVERLAPPING, /* each writes anything in it: the one pattern in which ranks overlap */
    } pattern;
    struct region region;
    int dimension; /* along which the region is divided */
    int ranks;
    int first_rank; /* the rank with part 0 */
};

struct transfer {
    hid_t memory_type, memory_space, file_space, list;
    unsigned char *buffer;
    size_t buffer_bytes;
};

struct sharing sharing_draw(struct dice *dice, const struct dataset *dataset, int ranks, bool may_overlap);

/* The elements that under SHARE_BLOCKS and SHARE_SCRAPS no other rank writes. */
struct region sharing_part(const struct sharing *sharing, int rank);

/* With `own_list` the transfer list may carry a transform or the selection; H5Dwrite_multi has just one. */
struct transfer transfer_draw_write(struct dice *dice, const struct dataset *dataset,
                                    const struct sharing *sharing, int rank, bool own_list);
struct transfer transfer_draw_read(struct dice *dice, const struct dataset *dataset,
                                   const struct region *within);

/* Also overwrites the buffer, as a program may once its call has returned. */
void transfer_release(struct transfer *transfer);

#endif
