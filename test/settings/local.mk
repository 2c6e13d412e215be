if HAVE_CMOCKA
check_PROGRAMS += test/settings/parser
TESTS += test/settings/parser
endif
test_settings_parser_SOURCES = test/settings/parser.c
test_settings_parser_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
test_settings_parser_LDADD = support/libsupport.la $(CMOCKA_LIBS)
