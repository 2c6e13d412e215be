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
    test/filters/round_trip \
    test/filters/shuffle
check_PROGRAMS += $(FILTER_TESTS)
TESTS += $(FILTER_TESTS)

test_filters_checksum_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_checksum_LDADD = test/filters/libfixtures.la

test_filters_round_trip_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_round_trip_LDADD = test/filters/libfixtures.la

test_filters_shuffle_CFLAGS = $(FILTER_TEST_CFLAGS)
test_filters_shuffle_LDADD = test/filters/libfixtures.la
endif
