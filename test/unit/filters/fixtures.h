/* What the tests of filters/ share: seeded data, guarded buffers and pipelines written as text. */
#ifndef TEST_UNIT_FILTERS_FIXTURES_H
#define TEST_UNIT_FILTERS_FIXTURES_H

#include "filters/pipeline.h"
#include "support/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A number below `limit`. The sequence is the same in every run. */
uint64_t draw(uint64_t limit);

/* Ends at a page that cannot be touched, and starts within a page of another. */
struct buffer {
    uint8_t *data;
    size_t bytes;
};

struct buffer buffer_create(size_t bytes);
struct buffer buffer_copy(const void *data, size_t bytes);
void buffer_destroy(struct buffer buffer);
void assert_buffers_equal(struct buffer a, struct buffer b);

/* A buffer of one of the kinds of data in samples.h. */
struct buffer buffer_of_sample(size_t sample, size_t bytes);

/* From words such as "shuffle:4 deflate:6 lz4 zstd:3 fletcher32". */
struct pipeline pipeline_of(enum deflate_mode mode, const char *filters);

/* Up to five filters of any kind, order and parameters. */
struct pipeline random_pipeline(void);

/* Encodes into a guarded buffer of just the bound, and gives a copy of the result. */
struct buffer encoded(const struct pipeline *pipeline, struct pipeline_state *state, struct buffer raw);

void assert_decodes_to(const struct pipeline *pipeline, struct pipeline_state *state, uint32_t skip_mask,
                       struct buffer stored, struct buffer raw);

#endif
