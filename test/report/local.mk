if HAVE_CMOCKA
check_PROGRAMS += test/report/merge
TESTS += test/report/merge
endif
test_report_merge_SOURCES = test/report/merge.c
test_report_merge_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
test_report_merge_LDFLAGS = -Wl,--wrap=calloc -Wl,--wrap=report_store_print
test_report_merge_LDADD = interpose/libreport.la support/libsupport.la $(CMOCKA_LIBS)
