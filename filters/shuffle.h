/*
 * HDF5's shuffle filter: byte 0 of every element, then byte 1 of every element, and so on. Each such run
 * is a plane. Bytes after the last whole element stay at the end. The buffers do not overlap.
 */
#ifndef FILTERS_SHUFFLE_H
#define FILTERS_SHUFFLE_H

#include <stddef.h>
#include <stdint.h>

void shuffle_encode(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes);

/* The same for up to `most` elements from `first` on. The part that passes the end takes the bytes left over.
 */
void shuffle_encode_part(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes,
                         size_t first, size_t most);

void shuffle_decode(const uint8_t *planes, uint8_t *elements, size_t bytes, size_t element_bytes);

/* The same without vector instructions. */
void shuffle_encode_portable(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes);
void shuffle_decode_portable(const uint8_t *planes, uint8_t *elements, size_t bytes, size_t element_bytes);

#endif
