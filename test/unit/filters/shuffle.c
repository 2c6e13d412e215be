/* The vector and the portable shuffle both do what HDF5's definition says. */
#include "filters/shuffle.h"
#include "test/unit/filters/fixtures.h"

typedef void mover(const uint8_t *in, uint8_t *out, size_t bytes, size_t element_bytes);

static void assert_moves(mover *move, struct buffer from, struct buffer expected, size_t element_bytes)
{
    struct buffer result = buffer_create(from.bytes);

    move(from.data, result.data, from.bytes, element_bytes);
    assert_buffers_equal(result, expected);
    buffer_destroy(result);
}

static void check(size_t bytes, size_t element_bytes)
{
    struct buffer elements = buffer_create(bytes), planes = buffer_create(bytes);
    size_t count = bytes / element_bytes;

    for (size_t i = 0; i < bytes; i++) {
        size_t place = i < count * element_bytes ? i % element_bytes * count + i / element_bytes : i;
        planes.data[place] = elements.data[i] = (uint8_t)draw(256);
    }
    assert_moves(shuffle_encode, elements, planes, element_bytes);
    assert_moves(shuffle_encode_portable, elements, planes, element_bytes);
    assert_moves(shuffle_decode, planes, elements, element_bytes);
    assert_moves(shuffle_decode_portable, planes, elements, element_bytes);
    buffer_destroy(elements);
    buffer_destroy(planes);
}

static void every_length_of_the_vector_sizes(void **unused)
{
    (void)unused;
    for (size_t element_bytes = 2; element_bytes <= 16; element_bytes *= 2)
        for (size_t bytes = 0; bytes <= 66 * element_bytes; bytes++)
            check(bytes, element_bytes);
}

static void any_element_size(void **unused)
{
    (void)unused;
    for (size_t element_bytes = 1; element_bytes <= 300; element_bytes++)
        check(draw(600 * element_bytes), element_bytes);
    check(100, UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_of_the_vector_sizes),
        cmocka_unit_test(any_element_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
