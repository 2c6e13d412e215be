/* Simulated writes: who puts how many bytes in which chunk, as the real mapping finds it. */
#ifndef TEST_UNIT_PATTERNS_H
#define TEST_UNIT_PATTERNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writers tile a three-dimensional array of floats, in chunks of 64 x 64 x 64, with one block each. */
struct pattern {
    const char *name;
    uint64_t block[3];
    int ranks_per_writer;
    bool uneven; /* along the first dimension, blocks are in turn a half and one and a half times as long */
};

extern const struct pattern patterns[];
extern const size_t pattern_count;

struct write {
    int ranks;
    uint64_t chunks;
    uint64_t bytes;
    struct part {
        uint64_t chunk;
        uint32_t bytes;
        int rank;
    } * parts; /* in order of rank, then of chunk */
    size_t part_count;
};

/* `ranks` is a power of two, and at least 64. The caller frees the parts. */
struct write pattern_write(const struct pattern *pattern, int ranks);

#endif
