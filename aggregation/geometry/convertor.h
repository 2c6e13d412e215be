/*
 * A cursor that copies between an array, through a layout, and a stream of packed bytes.
 * It can stop at any byte and seek to any position. An element that is split between two fragments
 * needs no holding area: each of its bytes goes straight to its place.
 */
#ifndef AGGREGATION_GEOMETRY_CONVERTOR_H
#define AGGREGATION_GEOMETRY_CONVERTOR_H

#include "aggregation/geometry/layout.h"

struct convertor {
    const struct layout *layout;
    uint64_t origin; /* in elements */
    size_t element_bytes;
    uint64_t position; /* in the stream, in bytes */
    size_t hint;
};

static inline struct convertor convertor_make(const struct layout *layout, uint64_t origin,
                                              size_t element_bytes)
{
    return (struct convertor){.layout = layout, .origin = origin, .element_bytes = element_bytes};
}

void convertor_seek(struct convertor *convertor, uint64_t position);

/*
 * Moves on by at least 1 and at most `limit` bytes, and tells where in the array they lie, in bytes.
 * Here and below, the stream must hold as many bytes as are asked for.
 */
struct span convertor_next(struct convertor *convertor, uint64_t limit);

void convertor_pack(struct convertor *convertor, const void *array, void *stream, size_t bytes);

/* `kept`, unless NULL, has a flag for each byte of an element; flagged bytes of the array stay as they are.
 */
void convertor_unpack(struct convertor *convertor, void *array, const void *stream, size_t bytes,
                      const uint8_t *kept);

#endif
