#include "test/unit/filters/fixtures.h"

#include "test/unit/filters/samples.h"

#include <sys/mman.h>
#include <unistd.h>

uint64_t draw(uint64_t limit)
{
    static _Thread_local uint64_t count;
    return hash_mix(0, count++) % limit;
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

struct buffer buffer_create(size_t bytes)
{
    size_t page = page_bytes(), usable = round_up(bytes, page);
    uint8_t *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_ptr_not_equal(start, MAP_FAILED);
    assert_int_equal(mprotect(start + page, usable, PROT_READ | PROT_WRITE), 0);
    return (struct buffer){start + page + usable - bytes, bytes};
}

struct buffer buffer_copy(const void *data, size_t bytes)
{
    struct buffer copy = buffer_create(bytes);
    memcpy(copy.data, data, bytes);
    return copy;
}

void buffer_destroy(struct buffer buffer)
{
    size_t page = page_bytes(), usable = round_up(buffer.bytes, page);
    assert_int_equal(munmap(buffer.data + buffer.bytes - usable - page, usable + 2 * page), 0);
}

void assert_buffers_equal(struct buffer a, struct buffer b)
{
    assert_int_equal(a.bytes, b.bytes);
    assert_int_equal(memcmp(a.data, b.data, a.bytes), 0);
}

struct buffer buffer_of_sample(size_t sample, size_t bytes)
{
    struct buffer buffer = buffer_create(bytes);
    sample_fill(&samples[sample % sample_count], draw(MIB), buffer.data, bytes);
    return buffer;
}

static const struct {
    const char *name;
    enum filter_id id;
} filter_names[] = {
    {"shuffle", FILTER_SHUFFLE}, {"deflate", FILTER_DEFLATE}, {"fletcher32", FILTER_FLETCHER32},
    {"lz4", FILTER_LZ4},
#ifdef HAVE_ZSTD
    {"zstd", FILTER_ZSTD},
#endif
};

struct pipeline pipeline_of(enum deflate_mode mode, const char *filters)
{
    struct pipeline pipeline = {.deflate_mode = mode, .element_bytes = 4};

    while (*filters) {
        size_t length = strcspn(filters, ": ");
        unsigned id = 0;
        for (size_t i = 0; i < COUNT_OF(filter_names); i++)
            if (strncmp(filter_names[i].name, filters, length) == 0)
                id = filter_names[i].id;

        bool has_value = filters[length] == ':';
        unsigned value = has_value ? (unsigned)strtol(filters + length + 1, NULL, 10) : 0;
        assert_true(pipeline_append(&pipeline, id, &value, has_value));
        filters += strcspn(filters, " ");
        filters += strspn(filters, " ");
    }
    return pipeline;
}

static unsigned random_parameter(enum filter_id id)
{
    switch (id) {
    case FILTER_SHUFFLE:
        return draw(2) ? 1U << draw(5) : 1 + (unsigned)draw(40);
    case FILTER_LZ4:
        return draw(2) ? 0 : 8 + (unsigned)draw(5000);
    case FILTER_ZSTD:
        return (unsigned)draw(8) - 2;
    default:
        return (unsigned)draw(10);
    }
}

struct pipeline random_pipeline(void)
{
    struct pipeline pipeline = {.deflate_mode = (enum deflate_mode)draw(3), .element_bytes = 1 + draw(8)};

    for (uint64_t left = draw(6); left > 0; left--) {
        enum filter_id id = filter_names[draw(COUNT_OF(filter_names))].id;
        unsigned value = random_parameter(id);
        assert_true(pipeline_append(&pipeline, id, &value, id != FILTER_FLETCHER32));
    }
    return pipeline;
}

struct buffer encoded(const struct pipeline *pipeline, struct pipeline_state *state, struct buffer raw)
{
    struct buffer room = buffer_create(pipeline_bound(pipeline, raw.bytes));
    struct failure failure = {0};
    size_t stored_bytes = 0;

    if (!pipeline_encode(pipeline, state, raw.data, raw.bytes, room.data, &stored_bytes, &failure))
        fail_msg("%s", failure.cause);
    assert_true(stored_bytes <= room.bytes);

    struct buffer stored = buffer_copy(room.data, stored_bytes);
    buffer_destroy(room);
    return stored;
}

void assert_decodes_to(const struct pipeline *pipeline, struct pipeline_state *state, uint32_t skip_mask,
                       struct buffer stored, struct buffer raw)
{
    struct buffer back = buffer_create(raw.bytes);
    struct failure failure = {0};

    if (!pipeline_decode(pipeline, state, skip_mask, stored.data, stored.bytes, back.data, back.bytes,
                         &failure))
        fail_msg("%s", failure.cause);
    assert_buffers_equal(back, raw);
    buffer_destroy(back);
}
