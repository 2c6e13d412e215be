/* Filters that a program registers for itself, each awkward in its own way. */
#ifndef TEST_HARNESS_PROGRAMS_OWN_FILTERS_H
#define TEST_HARNESS_PROGRAMS_OWN_FILTERS_H

#include "common.h"

/* From the range that HDF5 keeps for tests. Each turns a chunk's bytes with a key, parameter 0. */
enum own_filter {
    FILTER_TRAILER = 300,   /* appends a byte */
    FILTER_PICKY,           /* appends a byte, but declines some chunks */
    FILTER_PICKY_SAME_SIZE, /* declines some chunks, and nothing but the mask shows which */
    FILTER_RESTLESS,        /* appends a byte; its set_local changes the key whenever it runs */
    FILTER_BLOATING,        /* pads a chunk, whose size must be the key, to own_filters_bloated_bytes */
};

/* While this is set, all of them fail to filter. */
extern bool own_filters_broken;

extern size_t own_filters_bloated_bytes;

/* The picky filters decline a chunk whose bytes add up to a multiple of 3. */
bool own_filters_decline(const void *chunk, size_t bytes);

void own_filters_register(void);

/* The picky ones are optional, the others mandatory. */
void own_filters_add(hid_t creation, enum own_filter filter, unsigned key);

#endif
