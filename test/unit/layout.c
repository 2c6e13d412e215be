/* A layout names the same elements as the loops or the runs that it was built from. */
#include "test/unit/fixtures.h"

enum { TRIALS = 2000 };

static void assert_span_at(const struct sample *sample, size_t position, size_t *hint)
{
    struct span span = layout_span(sample->layout, position, hint);

    assert_in_range(span.count * span.length, 1, sample->count - position);
    for (uint64_t run = 0; run < span.count; run++)
        for (uint64_t i = 0; i < span.length; i++)
            assert_int_equal(span.offset + run * span.stride + i, sample->offsets[position++]);
}

static void spans_are_right_from_any_position(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct sample sample;
        size_t hint = 0;

        sample_of_either(&sample);
        assert_int_equal(sample.layout->elements, sample.count);
        for (size_t position = 0; position < sample.count; position++)
            assert_span_at(&sample, position, &hint);
        for (int leap = 0; leap < 20; leap++)
            assert_span_at(&sample, draw(sample.count), &hint);
        sample_destroy(&sample);
    }
}

static void contiguous_means_that_offsets_count_up(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct sample sample;
        bool counts_up = true;

        sample_of_either(&sample);
        for (size_t i = 0; i < sample.count; i++)
            counts_up &= sample.offsets[i] == i;
        assert_int_equal(layout_is_contiguous(sample.layout), counts_up);
        sample_destroy(&sample);
    }
}

static void the_rows_of_a_box_are_one_span(void **unused)
{
    const struct axis axes[] = {layout_plain_axis(50, 1000), layout_plain_axis(3, 10),
                                layout_plain_axis(10, 1)};
    const struct span rows = {.offset = 0, .length = 30, .count = 50, .stride = 1000};
    struct strided_layout box;
    size_t hint = 0;

    (void)unused;
    layout_from_axes(&box, axes, COUNT_OF(axes));
    struct span span = layout_span(&box.layout, 0, &hint);
    assert_memory_equal(&span, &rows, sizeof span);
}

static void every_dimension_can_be_an_axis(void **unused)
{
    struct axis axes[MAX_DIMENSIONS];
    struct strided_layout deep;
    uint64_t step = 1;
    size_t hint = 0;

    (void)unused;
    for (unsigned d = MAX_DIMENSIONS; d-- > 0; step *= 3)
        axes[d] = layout_plain_axis(2, step);
    layout_from_axes(&deep, axes, MAX_DIMENSIONS);
    assert_int_equal(deep.layout.elements, (uint64_t)1 << MAX_DIMENSIONS);
    assert_int_equal(layout_span(&deep.layout, deep.layout.elements - 1, &hint).offset, step / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_are_right_from_any_position),
        cmocka_unit_test(contiguous_means_that_offsets_count_up),
        cmocka_unit_test(the_rows_of_a_box_are_one_span),
        cmocka_unit_test(every_dimension_can_be_an_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
