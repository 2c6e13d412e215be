/* Any fragment size and any order of seeks give the bytes that a copy of one byte at a time gives. */
#include "aggregation/geometry/convertor.h"
#include "test/unit/fixtures.h"

enum { TRIALS = 1000, MAX_ELEMENT_BYTES = 12 };

struct transfer {
    struct sample sample;
    struct convertor convertor;
    uint8_t *array;
    size_t array_bytes;
    uint8_t *stream;
    size_t stream_bytes;
    size_t fragment_bytes;
    size_t fragments;
    size_t order[SAMPLE_MAX_ELEMENTS * MAX_ELEMENT_BYTES];
};

static struct transfer *transfer_create(void (*make_sample)(struct sample *sample), bool shuffled)
{
    static struct transfer transfer;
    const size_t element_bytes = draw(2) ? (size_t)1 << draw(4) : draw_between(1, MAX_ELEMENT_BYTES);

    make_sample(&transfer.sample);
    transfer.convertor = convertor_make(transfer.sample.layout, draw(5), element_bytes);
    transfer.array_bytes = (transfer.convertor.origin + transfer.sample.reach) * element_bytes;
    transfer.array = guarded_create(transfer.array_bytes);
    transfer.stream_bytes = transfer.sample.count * element_bytes;
    transfer.stream = guarded_create(transfer.stream_bytes);
    transfer.fragment_bytes = draw_between(1, draw(2) ? 2 * element_bytes : transfer.stream_bytes + 1);
    transfer.fragments = divide_up(transfer.stream_bytes, transfer.fragment_bytes);
    for (size_t i = 0; i < transfer.fragments; i++)
        transfer.order[i] = i;
    if (shuffled)
        draw_order(transfer.order, transfer.fragments);
    return &transfer;
}

static void transfer_destroy(struct transfer *transfer)
{
    guarded_destroy(transfer->array, transfer->array_bytes);
    guarded_destroy(transfer->stream, transfer->stream_bytes);
    sample_destroy(&transfer->sample);
}

static size_t place_in_array(const struct transfer *transfer, size_t position)
{
    const size_t element_bytes = transfer->convertor.element_bytes;
    return (transfer->convertor.origin + transfer->sample.offsets[position / element_bytes]) * element_bytes +
           position % element_bytes;
}

/* Each fragment passes through the end of a guarded window, so that one byte too many is a crash. */
static void move_fragments(struct transfer *transfer, bool pack, const uint8_t *kept)
{
    uint8_t *window = guarded_create(transfer->fragment_bytes);

    for (size_t i = 0; i < transfer->fragments; i++) {
        const size_t position = transfer->order[i] * transfer->fragment_bytes;
        const size_t bytes = smaller(transfer->fragment_bytes, transfer->stream_bytes - position);
        uint8_t *fragment = window + transfer->fragment_bytes - bytes;

        if (transfer->convertor.position != position)
            convertor_seek(&transfer->convertor, position);
        if (pack) {
            convertor_pack(&transfer->convertor, transfer->array, fragment, bytes);
            memcpy(transfer->stream + position, fragment, bytes);
        } else {
            memcpy(fragment, transfer->stream + position, bytes);
            convertor_unpack(&transfer->convertor, transfer->array, fragment, bytes, kept);
        }
        assert_int_equal(transfer->convertor.position, position + bytes);
    }
    guarded_destroy(window, transfer->fragment_bytes);
}

static void check_unpack(struct transfer *transfer, const uint8_t *kept)
{
    uint8_t *expected = memcpy(test_malloc(transfer->array_bytes), transfer->array, transfer->array_bytes);

    for (size_t i = 0; i < transfer->stream_bytes; i++)
        if (!kept || !kept[i % transfer->convertor.element_bytes])
            expected[place_in_array(transfer, i)] = transfer->stream[i];
    move_fragments(transfer, false, kept);
    assert_memory_equal(transfer->array, expected, transfer->array_bytes);
    test_free(expected);
    transfer_destroy(transfer);
}

static void packs_in_any_order(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct transfer *transfer = transfer_create(sample_of_either, draw(2));

        move_fragments(transfer, true, NULL);
        for (size_t i = 0; i < transfer->stream_bytes; i++)
            assert_int_equal(transfer->stream[i], transfer->array[place_in_array(transfer, i)]);
        transfer_destroy(transfer);
    }
}

static void unpacks_in_any_order(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++)
        check_unpack(transfer_create(sample_of_axes, true), NULL);
}

static void the_last_write_to_a_repeated_element_wins(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++)
        check_unpack(transfer_create(sample_of_runs, false), NULL);
}

static void kept_bytes_stay_as_they_are(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint8_t kept[MAX_ELEMENT_BYTES];
        for (size_t i = 0; i < sizeof kept; i++)
            kept[i] = (uint8_t)draw(2);
        check_unpack(transfer_create(sample_of_axes, true), kept);
    }
}

static void positions_pass_32_bits(void **unused)
{
    const uint64_t row = (uint64_t)1 << 33;
    const struct axis axes[] = {layout_plain_axis(3, 2 * row), layout_plain_axis(row, 1)};
    struct strided_layout rows;

    (void)unused;
    layout_from_axes(&rows, axes, COUNT_OF(axes));
    struct convertor convertor = convertor_make(&rows.layout, 7, sizeof(double));
    convertor_seek(&convertor, 2 * row * sizeof(double) + 3);
    struct span span = convertor_next(&convertor, row * sizeof(double) - 3);
    assert_int_equal(span.offset, (7 + 4 * row) * sizeof(double) + 3);
    assert_int_equal(convertor.position, 3 * row * sizeof(double));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packs_in_any_order),
        cmocka_unit_test(unpacks_in_any_order),
        cmocka_unit_test(the_last_write_to_a_repeated_element_wins),
        cmocka_unit_test(kept_bytes_stay_as_they_are),
        cmocka_unit_test(positions_pass_32_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
