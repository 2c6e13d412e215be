/* The settings parser takes values as people type them, and refuses the rest without changing anything. */
#include "support/log.h"
#include "support/numbers.h"
#include "support/settings/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static struct settings settings;
static int complaints;
static char complaint[4096];

static void note(const char *message, void *context)
{
    (void)context;
    complaints++;
    snprintf(complaint, sizeof complaint, "%s", message);
}

static void read_one(const char *name, const char *value)
{
    char variable[2 * SETTINGS_PATH_BYTES];
    snprintf(variable, sizeof variable, SETTINGS_PREFIX "%s=%s", name, value);
    complaints = 0;
    settings_read(&settings, (char *[]){"PATH=/bin", variable, NULL}, note, NULL);
}

static const struct settings *accepted(const char *name, const char *value)
{
    read_one(name, value);
    if (complaints)
        fail_msg("%s", complaint);
    return &settings;
}

static void assert_defaults(void)
{
    struct settings defaults;
    settings_defaults(&defaults);
    assert_memory_equal(&settings, &defaults, sizeof defaults);
}

static void assert_refused(const char *name, const char *const *values)
{
    for (; *values; values++) {
        read_one(name, *values);
        if (complaints != 1 || !strstr(complaint, name) || !strstr(complaint, "expected"))
            fail_msg("%s=%s drew %d complaints", name, *values, complaints);
        assert_defaults();
    }
}

#define ASSERT_REFUSED(name, ...) assert_refused(name, (const char *[]){__VA_ARGS__, NULL})

static void defaults_and_blanks(void **state)
{
    (void)state;
    for (size_t i = 0; i < settings_count; i++) {
        const char *const values[] = {settings_table[i].default_value, "", " \t"};
        for (size_t j = 0; j < COUNT_OF(values); j++) {
            accepted(settings_table[i].name, values[j]);
            assert_defaults();
        }
    }
    assert_int_equal(settings.buffer_bytes, 64 * MIB);
    assert_int_equal(settings.compress_min_bytes, MIB);
    assert_false(settings.disable || settings.defer || settings.report.wanted || settings.debug);
}

static void switches(void **state)
{
    (void)state;
    const char *const on[] = {"1", "yes", "ON", " True ", "true\r\n"};
    const char *const off[] = {"0", "No", "off", "FALSE"};
    for (size_t i = 0; i < COUNT_OF(on); i++)
        assert_true(accepted("DEFER", on[i])->defer);
    for (size_t i = 0; i < COUNT_OF(off); i++)
        assert_false(accepted("DEFER", off[i])->defer);
    ASSERT_REFUSED("DEFER", "2", "10", "yess", "on off", "-1");
}

static void sizes(void **state)
{
    (void)state;
    const char *const same[] = {"32M",  "32m",    "32MiB",    "32 mb",         " 32 MB ",
                                "32Mi", "32768k", "33554432", "33554432 bytes"};
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(accepted("BUFFER", same[i])->buffer_bytes, 32 * MIB);
    assert_int_equal(accepted("BUFFER", "1.5GiB")->buffer_bytes, 1536 * MIB);
    assert_int_equal(accepted("BUFFER", "010")->buffer_bytes, 10);
    assert_int_equal(accepted("FRAGMENT", "1")->fragment_bytes, 1);
    assert_int_equal(accepted("MIN_BYTES", "18446744073709551615")->min_bytes, UINT64_MAX);
    ASSERT_REFUSED("BUFFER", "0", "0.0M", "-1", "M", "1.5", "1,5M", "1e6", "0x10", "64 M M", "64X", "6 4M");
    ASSERT_REFUSED("MIN_BYTES", "18446744073709551616", "16777216T");
}

static void counts_and_words(void **state)
{
    (void)state;
    assert_int_equal(accepted("LINK_THRESHOLD", " 0 ")->link_threshold, 0);
    assert_int_equal(accepted("THREADS", "AUTO")->threads, 0);
    assert_int_equal(accepted("THREADS", "256")->threads, 256);
    assert_int_equal(accepted("OWNER", " Writer")->owner, OWNER_WRITER);
    assert_int_equal(accepted("DEFLATE", "Small")->deflate, DEFLATE_SMALL);
    assert_int_equal(accepted("DEFLATE", "ZLIB ")->deflate, DEFLATE_ZLIB);
    ASSERT_REFUSED("LINK_THRESHOLD", "-1", "1.5", "many");
    ASSERT_REFUSED("THREADS", "0", "257", "4294967297", "2x");
    ASSERT_REFUSED("OWNER", "writers", "w");
    ASSERT_REFUSED("DEFLATE", "4", "fastest");
}

static void pipelines(void **state)
{
    (void)state;
    const struct compress_request *request =
        &accepted("COMPRESS", " Shuffle + GZIP : 6 + fletcher32")->compress;
    assert_true(request->shuffle && request->fletcher32 && request->codec == COMPRESS_GZIP &&
                request->level == 6);
    accepted("COMPRESS", "zstd");
    assert_true(!request->shuffle && !request->fletcher32 && request->codec == COMPRESS_ZSTD &&
                request->level == 3);
    accepted("COMPRESS", "lz4+shuffle");
    assert_true(request->shuffle && request->codec == COMPRESS_LZ4);
    assert_int_equal(accepted("COMPRESS", "off")->compress.codec, COMPRESS_NONE);
    ASSERT_REFUSED("COMPRESS", "1", "shuffle", "gzip:10", "gzip:", "gzip:4294967300", "zstd:0", "lz4:1",
                   "lz4+gzip", "lz4+", "+lz4", "shuffle+shuffle+lz4", "bzip2");
}

static void debug_categories(void **state)
{
    (void)state;
    for (unsigned category = 0; category < LOG_CATEGORIES; category++)
        assert_int_equal(accepted("DEBUG", log_category_names[category])->debug, 1U << category);
    assert_int_equal(accepted("DEBUG", " Route , IO,")->debug, 1U << LOG_ROUTE | 1U << LOG_IO);
    assert_int_equal(accepted("DEBUG", "ALL")->debug, (1U << LOG_CATEGORIES) - 1);
    ASSERT_REFUSED("DEBUG", "routes", "route,bogus", "routeio");
}

static void paths(void **state)
{
    (void)state;
    char too_long[SETTINGS_PATH_BYTES + 1] = "";
    memset(too_long, 'x', SETTINGS_PATH_BYTES);

    assert_string_equal(accepted("LOG", " My Logs/a=b.%r ")->log_path, "My Logs/a=b.%r");
    assert_string_equal(accepted("LOG", "STDERR")->log_path, "");
    assert_true(accepted("REPORT", "Yes")->report.wanted && !*settings.report.path);
    assert_true(!accepted("REPORT", "0")->report.wanted && !*settings.report.path);
    assert_true(accepted("REPORT", "1.json")->report.wanted);
    assert_string_equal(settings.report.path, "1.json");
    assert_string_equal(accepted("LOG", "./1")->log_path, "./1");
    assert_string_equal(accepted("REPORT", "4711")->report.path, "4711");
    ASSERT_REFUSED("LOG", too_long, "1", "off", "None", "stdout", "-");
    ASSERT_REFUSED("REPORT", too_long, "2", "y", "N", "stdout", "-");
}

static void complaints_are_one_safe_line(void **state)
{
    (void)state;
    read_one("BUFER", "1M");
    assert_int_equal(complaints, 1);
    assert_non_null(strstr(complaint, "H5SLUICE_BUFER"));
    for (size_t i = 0; i < settings_count; i++)
        assert_non_null(strstr(complaint, settings_table[i].name));

    read_one("OWNER", "a\nb\033[2J");
    assert_non_null(strstr(complaint, "\"a\\x0ab\\x1b[2J\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_and_blanks),
        cmocka_unit_test(switches),
        cmocka_unit_test(sizes),
        cmocka_unit_test(counts_and_words),
        cmocka_unit_test(pipelines),
        cmocka_unit_test(debug_categories),
        cmocka_unit_test(paths),
        cmocka_unit_test(complaints_are_one_safe_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
