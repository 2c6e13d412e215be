/* What we write, the reference libraries read; and we read what they write. */
#include "filters/bytes.h"
#include "filters/libraries.h"
#include "filters/shuffle.h"
#include "test/unit/filters/fixtures.h"
#include "test/unit/filters/samples.h"

#include <dlfcn.h>
#include <stdio.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

static struct buffer shuffled(struct buffer raw, size_t element_bytes)
{
    struct buffer planes = buffer_create(raw.bytes);
    shuffle_encode_portable(raw.data, planes.data, raw.bytes, element_bytes);
    return planes;
}

/* Runs `check` on every sample, shuffled and then encoded by `filter`. */
static void for_each_sample(enum deflate_mode mode, const char *filter, unsigned parameter, size_t max_bytes,
                            void (*check)(struct buffer stored, struct buffer planes, unsigned parameter))
{
    struct pipeline_state *state = pipeline_state_create();

    for (size_t i = 0; i < sample_count; i++) {
        char filters[64];
        snprintf(filters, sizeof filters, "shuffle:%u %s:%u", samples[i].element_bytes, filter, parameter);

        struct pipeline pipeline = pipeline_of(mode, filters);
        struct buffer raw = buffer_of_sample(i, 1 + draw(max_bytes)), stored = encoded(&pipeline, state, raw);
        struct buffer planes = shuffled(raw, samples[i].element_bytes);
        check(stored, planes, parameter);
        buffer_destroy(raw);
        buffer_destroy(stored);
        buffer_destroy(planes);
    }
    pipeline_state_destroy(state);
}

static void assert_we_read(const char *filters, struct buffer stored, struct buffer raw)
{
    struct pipeline_state *state = pipeline_state_create();
    struct pipeline pipeline = pipeline_of(DEFLATE_FAST, filters);

    assert_decodes_to(&pipeline, state, 0, stored, raw);
    pipeline_state_destroy(state);
}

static void check_zlib_reads(struct buffer stored, struct buffer planes, unsigned level)
{
    struct buffer back = buffer_create(planes.bytes);
    uLong back_bytes = back.bytes, stored_bytes = stored.bytes;

    (void)level;
    assert_int_equal(uncompress2(back.data, &back_bytes, stored.data, &stored_bytes), Z_OK);
    assert_int_equal(stored_bytes, stored.bytes);
    assert_buffers_equal((struct buffer){back.data, back_bytes}, planes);
    buffer_destroy(back);
}

/* Readers also come with ISA-L in place of zlib, and its decoder shares no code with zlib's. */
static void check_others_read(struct buffer stored, struct buffer planes, unsigned level)
{
    check_zlib_reads(stored, planes, level);
#ifdef HAVE_ISAL
    static struct inflate_state isal;
    struct buffer back = buffer_create(planes.bytes);

    isal_inflate_init(&isal);
    isal.crc_flag = ISAL_ZLIB;
    isal.next_in = stored.data;
    isal.avail_in = (uint32_t)stored.bytes;
    isal.next_out = back.data;
    isal.avail_out = (uint32_t)back.bytes;
    assert_int_equal(isal_inflate_stateless(&isal), ISAL_DECOMP_OK);
    assert_buffers_equal((struct buffer){back.data, isal.total_out}, planes);
    buffer_destroy(back);
#endif
}

static void other_decoders_read_our_deflate(void **unused)
{
    (void)unused;
    for (unsigned level = 0; level <= 9; level++) {
        for_each_sample(DEFLATE_FAST, "deflate", level, level <= 6 ? 400 * KIB : 8 * KIB, check_others_read);
        for_each_sample(DEFLATE_SMALL, "deflate", level, 2 * KIB, check_others_read);
    }
}

static void check_same_as_zlib(struct buffer stored, struct buffer planes, unsigned level)
{
    struct buffer room = buffer_create(compressBound(planes.bytes));
    uLong bytes = room.bytes;

    assert_int_equal(compress2(room.data, &bytes, planes.data, planes.bytes, (int)level), Z_OK);
    assert_buffers_equal(stored, (struct buffer){room.data, bytes});
    assert_we_read("deflate:6", stored, planes);
    buffer_destroy(room);
}

static void the_zlib_mode_gives_the_bytes_of_compress2(void **unused)
{
    (void)unused;
    for (unsigned level = 0; level <= 9; level++)
        for_each_sample(DEFLATE_ZLIB, "deflate", level, level % 4 || level == 8 ? 4 * KIB : 150 * KIB,
                        check_same_as_zlib);
}

static void check_lz4_reads(struct buffer stored, struct buffer planes, unsigned parameter)
{
    struct buffer back = buffer_create(planes.bytes);
    size_t block_bytes = parameter ? smaller(parameter, planes.bytes) : planes.bytes;
    const uint8_t *next = stored.data + 12;

    assert_int_equal(load_be64(stored.data), planes.bytes);
    assert_int_equal(load_be32(stored.data + 8), block_bytes);
    for (size_t done = 0; done < planes.bytes; done += block_bytes, next += 4 + load_be32(next)) {
        int bytes = (int)smaller(block_bytes, planes.bytes - done), length = (int)load_be32(next);

        assert_in_range(length, 1, bytes);
        if (length == bytes)
            memcpy(back.data + done, next + 4, bytes);
        else
            assert_int_equal(
                LZ4_decompress_safe((const char *)next + 4, (char *)back.data + done, length, bytes), bytes);
    }
    assert_ptr_equal(next, stored.data + stored.bytes);
    assert_buffers_equal(back, planes);
    buffer_destroy(back);
}

/* The block is the library's own, even where that is longer than the input. */
static void check_against_plain_lz4(struct buffer stored, struct buffer planes, unsigned parameter)
{
    struct buffer room = buffer_create(16 + LZ4_compressBound((int)planes.bytes));
    size_t length = LZ4_compress_default((const char *)planes.data, (char *)room.data + 16, (int)planes.bytes,
                                         (int)room.bytes - 16);

    check_lz4_reads(stored, planes, parameter);
    assert_in_range(stored.bytes, 0, 16 + length + length / 20 + 32);
    store_be64(room.data, planes.bytes);
    store_be32(room.data + 8, UINT32_MAX);
    store_be32(room.data + 12, length);
    if (length != planes.bytes)
        assert_we_read("lz4", (struct buffer){room.data, 16 + length}, planes);
    buffer_destroy(room);
}

static void lz4_is_standard_and_about_as_small(void **unused)
{
    (void)unused;
    for_each_sample(DEFLATE_FAST, "lz4", 0, 100, check_against_plain_lz4);
    for_each_sample(DEFLATE_FAST, "lz4", 0, MIB, check_against_plain_lz4);
    for_each_sample(DEFLATE_FAST, "lz4", 1000, 20 * KIB, check_lz4_reads);
}

#ifdef HAVE_ZSTD
static void check_same_as_zstd(struct buffer stored, struct buffer planes, unsigned level)
{
    /* Zstandard is optional, so this program is not linked to it. */
    void *zstd = dlopen("libzstd.so.1", RTLD_NOW);
    __typeof__(ZSTD_compress) *compress_at_once = dlsym(zstd, "ZSTD_compress");
    struct buffer room = buffer_create(ZSTD_COMPRESSBOUND(planes.bytes));
    size_t bytes = compress_at_once(room.data, room.bytes, planes.data, planes.bytes, (int)level);

    assert_int_equal(libraries_zstd()->getFrameContentSize(stored.data, stored.bytes), planes.bytes);
    assert_buffers_equal(stored, (struct buffer){room.data, bytes});
    assert_we_read("zstd", stored, planes);
    buffer_destroy(room);
}

static void zstd_gives_the_bytes_of_the_library(void **unused)
{
    (void)unused;
    for_each_sample(DEFLATE_FAST, "zstd", 3, 200 * KIB, check_same_as_zstd);
    for_each_sample(DEFLATE_FAST, "zstd", 9, 10 * KIB, check_same_as_zstd);
    for_each_sample(DEFLATE_FAST, "zstd", (unsigned)-3, 10 * KIB, check_same_as_zstd);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_decoders_read_our_deflate),
        cmocka_unit_test(the_zlib_mode_gives_the_bytes_of_compress2),
        cmocka_unit_test(lz4_is_standard_and_about_as_small),
#ifdef HAVE_ZSTD
        cmocka_unit_test(zstd_gives_the_bytes_of_the_library),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
