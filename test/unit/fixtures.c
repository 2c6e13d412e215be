#include "test/unit/fixtures.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_AXES = 4, MAX_TURNS = 6, MAX_RUNS = 40 };

uint64_t draw(uint64_t limit)
{
    static uint64_t drawn;
    return hash_mix(0, drawn++) % limit;
}

uint64_t draw_between(uint64_t least, uint64_t most)
{
    return least + draw(most - least + 1);
}

void draw_order(size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = draw(i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

uint8_t *guarded_create(size_t bytes)
{
    const size_t page = (size_t)getpagesize();
    const size_t usable = round_up(bytes, page);
    uint8_t *pages = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_true(pages != MAP_FAILED);
    assert_int_equal(mprotect(pages + page, usable, PROT_READ | PROT_WRITE), 0);
    uint8_t *data = pages + page + usable - bytes;
    for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
        uint64_t word = draw(UINT64_MAX);
        memcpy(data + i, &word, smaller(sizeof word, bytes - i));
    }
    return data;
}

void guarded_destroy(void *data, size_t bytes)
{
    const size_t page = (size_t)getpagesize();
    const size_t usable = round_up(bytes, page);

    assert_int_equal(munmap((uint8_t *)data + bytes - usable - page, usable + 2 * page), 0);
}

static void keep(struct sample *sample, const struct layout *layout)
{
    sample->layout = memcpy(guarded_create(layout_bytes(layout)), layout, layout_bytes(layout));
    sample->reach = 0;
    for (size_t i = 0; i < sample->count; i++)
        sample->reach = larger(sample->reach, sample->offsets[i] + 1);
}

/* Gaps are often absent, which is when axes simplify and join. */
static uint64_t draw_gap(void)
{
    return draw(2) * draw(4);
}

static struct axis draw_axis(uint64_t inner_reach)
{
    struct axis axis = layout_plain_axis(draw_between(1, MAX_TURNS), inner_reach + draw_gap());

    if (draw(2)) {
        axis.block = draw_between(1, 4);
        axis.jump = axis.block * axis.step + draw_gap();
        axis.phase = draw(axis.block);
    }
    return axis;
}

/* Repeats the offsets so far once for each turn of an outer loop. */
static void wrap_in_axis(struct sample *sample, struct axis axis)
{
    const size_t inner_count = sample->count;
    uint64_t offset = 0;
    uint64_t in_block = axis.phase;

    for (uint64_t turn = 1; turn < axis.count; turn++) {
        offset += axis.step;
        if (++in_block == axis.block) {
            offset += axis.jump - axis.block * axis.step;
            in_block = 0;
        }
        for (size_t i = 0; i < inner_count; i++)
            sample->offsets[sample->count++] = offset + sample->offsets[i];
    }
}

void sample_of_axes(struct sample *sample)
{
    const unsigned count = (unsigned)draw(MAX_AXES + 1);
    struct axis axes[MAX_AXES];
    struct strided_layout strided;

    sample->count = 1;
    sample->offsets[0] = 0;
    for (unsigned i = count; i-- > 0;) {
        axes[i] = draw_axis(sample->offsets[sample->count - 1] + 1);
        wrap_in_axis(sample, axes[i]);
    }
    layout_from_axes(&strided, axes, count);
    keep(sample, &strided.layout);
}

void sample_of_runs(struct sample *sample)
{
    struct {
        struct layout layout;
        struct run runs[MAX_RUNS];
    } listed = {0};
    uint64_t offset = 0;

    sample->count = 0;
    for (uint64_t runs = draw_between(1, MAX_RUNS); runs > 0; runs--) {
        uint64_t length = draw_between(1, 9);
        offset = draw(3) ? draw(300) : offset;
        layout_append_run(&listed.layout, offset, length);
        while (length-- > 0)
            sample->offsets[sample->count++] = offset++;
    }
    keep(sample, &listed.layout);
}

void sample_of_either(struct sample *sample)
{
    if (draw(3))
        sample_of_axes(sample);
    else
        sample_of_runs(sample);
}

void sample_destroy(struct sample *sample)
{
    guarded_destroy(sample->layout, layout_bytes(sample->layout));
}
