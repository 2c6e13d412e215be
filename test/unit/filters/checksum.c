/* Fletcher-32 is the checksum that HDF5 stores, and both of the forms that it accepts are accepted. */
#include "filters/bytes.h"
#include "filters/fletcher32.h"
#include "test/unit/filters/fixtures.h"

/* One big-endian word at a time, with end-around carry. */
static uint32_t by_definition(const uint8_t *data, size_t bytes)
{
    uint32_t low = 0, high = 0;

    for (size_t i = 0; i < bytes; i += 2) {
        low += data[i] * 256U + (i + 1 < bytes ? data[i + 1] : 0);
        low -= low > 0xffff ? 0xffff : 0;
        high += low;
        high -= high > 0xffff ? 0xffff : 0;
    }
    return high << 16 | low;
}

static void the_checksum_follows_the_definition(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < 900; i++) {
        size_t bytes = i < 300 ? i / 3 : draw(40000);
        struct buffer chunk = buffer_of_sample(i / 3, bytes + FLETCHER32_BYTES);

        /* These give the two forms of zero, and the largest sums. */
        if (i % 3)
            memset(chunk.data, i % 3 == 1 ? 0 : 0xff, bytes);
        fletcher32_append(chunk.data, bytes);
        assert_int_equal(load_le32(chunk.data + bytes), by_definition(chunk.data, bytes));
        assert_true(fletcher32_verify(chunk.data, chunk.bytes));
        buffer_destroy(chunk);
    }
}

static void the_swapped_checksum_of_old_files_is_accepted(void **unused)
{
    (void)unused;
    assert_true(fletcher32_verify((const uint8_t *)"abcde\xc7\x29\xf0\x4f", 9));
    assert_true(fletcher32_verify((const uint8_t *)"abcde\x29\xc7\x4f\xf0", 9));
    assert_false(fletcher32_verify((const uint8_t *)"abcde\x4f\xf0\x29\xc7", 9));
    assert_false(fletcher32_verify((const uint8_t *)"abcdf\xc7\x29\xf0\x4f", 9));
    assert_false(fletcher32_verify((const uint8_t *)"\0\0\0", 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_follows_the_definition),
        cmocka_unit_test(the_swapped_checksum_of_old_files_is_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
