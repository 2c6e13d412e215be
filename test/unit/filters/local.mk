EXTRA_DIST += test/unit/filters/fuzz \
    test/unit/filters/fuzz_decode.c test/unit/filters/fuzz_encode.c test/unit/filters/fuzz_journal.c \
    test/unit/filters/fuzz_settings.c test/unit/filters/encode_samples.c test/unit/filters/test_arm.py

if HAVE_CMOCKA
check_LTLIBRARIES += test/unit/filters/libfixtures.la
test_unit_filters_libfixtures_la_SOURCES = \
    test/unit/filters/fixtures.c test/unit/filters/fixtures.h \
    test/unit/filters/samples.c test/unit/filters/samples.h
test_unit_filters_libfixtures_la_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_libfixtures_la_LIBADD = filters/libfilters.la support/libsupport.la $(CMOCKA_LIBS) -lm

FILTER_TEST_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
FILTER_TESTS = \
    test/unit/filters/checksum \
    test/unit/filters/formats \
    test/unit/filters/hostile \
    test/unit/filters/loading \
    test/unit/filters/memory \
    test/unit/filters/round_trip \
    test/unit/filters/shuffle \
    test/unit/filters/sizes
check_PROGRAMS += $(FILTER_TESTS)
TESTS += $(FILTER_TESTS)

test_unit_filters_checksum_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_checksum_LDADD = test/unit/filters/libfixtures.la

test_unit_filters_formats_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_formats_LDADD = test/unit/filters/libfixtures.la -lz -llz4 $(ISAL_LIBS)

test_unit_filters_hostile_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_hostile_LDADD = test/unit/filters/libfixtures.la

test_unit_filters_loading_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_loading_LDFLAGS = -Wl,--wrap=dlopen,--wrap=dlmopen
test_unit_filters_loading_LDADD = test/unit/filters/libfixtures.la

test_unit_filters_memory_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_memory_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc
test_unit_filters_memory_LDADD = test/unit/filters/libfixtures.la

test_unit_filters_round_trip_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_round_trip_LDADD = test/unit/filters/libfixtures.la

test_unit_filters_shuffle_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_shuffle_LDADD = test/unit/filters/libfixtures.la

test_unit_filters_sizes_CFLAGS = $(FILTER_TEST_CFLAGS)
test_unit_filters_sizes_LDADD = test/unit/filters/libfixtures.la
endif
