if HAVE_CMOCKA
check_PROGRAMS += test/unit/report/merge
TESTS += test/unit/report/merge
endif
test_unit_report_merge_SOURCES = test/unit/report/merge.c
test_unit_report_merge_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
test_unit_report_merge_LDFLAGS = -Wl,--wrap=calloc -Wl,--wrap=log_write
test_unit_report_merge_LDADD = interpose/libreport.la support/libsupport.la $(CMOCKA_LIBS)
