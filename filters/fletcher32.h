/* HDF5's Fletcher-32 filter: the data, then its checksum in four little-endian bytes. */
#ifndef FILTERS_FLETCHER32_H
#define FILTERS_FLETCHER32_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FLETCHER32_BYTES = 4 };

/* Writes the checksum of `bytes` bytes after them. */
void fletcher32_append(uint8_t *data, size_t bytes);

/* Whether the last four of `bytes` bytes are the checksum of the rest. */
bool fletcher32_verify(const uint8_t *data, size_t bytes);

#endif
