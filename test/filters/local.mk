EXTRA_DIST += test/filters/fuzz \
    test/filters/fuzz_decode.c test/filters/fuzz_encode.c test/filters/fuzz_settings.c

if HAVE_CMOCKA
check_LTLIBRARIES += test/filters/libfixtures.la
test_filters_libfixtures_la_SOURCES = \
    test/filters/fixtures.c test/filters/fixtures.h \
    test/filters/samples.c test/filters/samples.h
test_filters_libfixtures_la_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_libfixtures_la_LIBADD = filters/libfilters.la support/libsupport.la $(CMOCKA_LIBS) -lm

FILTER_TEST_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
FILTER_TESTS = \
    test/filters/checksum \
    test/filters/formats \
    test/filters/hostile \
    test/filters/loading \
    test/filters/memory \
    test/filters/round_trip \
    test/filters/shuffle \
    test/filters/sizes
check_PROGRAMS += $(FILTER_TESTS)
TESTS += $(FILTER_TESTS)

test_filters_checksum_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_checksum_LDADD = test/filters/libfixtures.la

test_filters_formats_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_formats_LDADD = test/filters/libfixtures.la -lz -llz4 $(ISAL_LIBS)

test_filters_hostile_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_hostile_LDADD = test/filters/libfixtures.la

test_filters_loading_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_loading_LDFLAGS = -Wl,--wrap=dlopen,--wrap=dlmopen
test_filters_loading_LDADD = test/filters/libfixtures.la

test_filters_memory_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_memory_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc
test_filters_memory_LDADD = test/filters/libfixtures.la

test_filters_round_trip_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_round_trip_LDADD = test/filters/libfixtures.la

test_filters_shuffle_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_shuffle_LDADD = test/filters/libfixtures.la

test_filters_sizes_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_sizes_LDADD = test/filters/libfixtures.la
endif
