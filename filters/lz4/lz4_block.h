/*
 * One LZ4 block. The leading planes of shuffled data seldom repeat anything but runs, which vectors find
 * several times as fast as LZ4's search. The library takes over at the first plane that needs it.
 */
#ifndef FILTERS_LZ4_LZ4_BLOCK_H
#define FILTERS_LZ4_LZ4_BLOCK_H

#include <stddef.h>
#include <stdint.h>

struct lz4_block_state;

/* For free(), or NULL if memory is short. Needs libraries_lz4(). */
struct lz4_block_state *lz4_block_state_create(void);

/* `out` has room for `bytes`, at most 1 GiB. Gives the block's length, or 0 if it would not be shorter. */
size_t lz4_block_encode(struct lz4_block_state *state, const uint8_t *in, size_t bytes, size_t plane_count,
                        uint8_t *out);

#endif
