/* One call to H5Dwrite or H5Dread: its arguments checked, and the program's buffer seen as pieces of chunks.
 */
#ifndef AGGREGATION_REQUEST_REQUEST_H
#define AGGREGATION_REQUEST_REQUEST_H

#include "aggregation/engine/dataset.h"
#include "aggregation/geometry/piece.h"
#include "aggregation/geometry/selection.h"
#include "aggregation/request/type_conversion.h"

/* As the program passed them. */
struct arguments {
    hid_t memory_type;
    hid_t memory_space;
    hid_t file_space;
    hid_t transfer_list;
    const void *buffer; /* written to only by request_deliver() */
};

struct request {
    struct source source; /* of a write's pieces: the buffer, converted to the file's type */
    struct pieces pieces; /* one for each chunk, in order of chunk, with stamp 0 */
    uint64_t bytes;       /* selected, in the file's type */

    const void *buffer;
    struct selection in_memory;
    struct strided_layout memory_storage;
    const struct layout *memory_layout;
    uint64_t memory_origin;
    struct type_conversion conversion;
    const struct rounding *rounding; /* or NULL */
};

/* False if fewer than `bytes` are surely selected. Quick, and raises no HDF5 error. */
bool request_may_reach(const struct dataset *dataset, const struct arguments *arguments, uint64_t bytes);

/* Local; refreshes the dataset's grid. The request must not move. Call request_close() whatever the result.
 */
bool request_open(struct request *request, struct dataset *dataset, const struct arguments *arguments,
                  enum direction direction, struct failure *failure);
/* For a write to any dataset of a fixed-size type. It has no pieces, and is read by request_read(). */
bool request_open_whole(struct request *request, const struct dataset *dataset,
                        const struct arguments *arguments, struct failure *failure);

/* Gives bytes of all the selected elements, in order and as they are to be stored. */
bool request_read(struct request *request, uint64_t position, void *out, size_t bytes,
                  struct failure *failure);

void request_close(struct request *request);

/* True if the buffer holds the selected elements one after another, in the file's type. */
bool request_is_plain(const struct request *request);

/* Where a piece lies in the buffer, if it is one stretch of it and needs no conversion; or NULL. */
void *request_place(const struct request *request, const struct piece *piece);

/*
 * For a read: copies the elements of one of the request's pieces to the program's buffer, from the raw chunk
 * or from just those elements in order. Several threads may do so at once if the source is thread_safe.
 */
bool request_deliver(struct request *request, const struct piece *piece, const void *raw,
                     struct failure *failure);
bool request_deliver_packed(struct request *request, const struct piece *piece, const void *packed,
                            struct failure *failure);

#endif
