if HAVE_CMOCKA
check_PROGRAMS += test/unit/settings/parser
TESTS += test/unit/settings/parser
endif
test_unit_settings_parser_SOURCES = test/unit/settings/parser.c
test_unit_settings_parser_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
test_unit_settings_parser_LDADD = support/libsupport.la $(CMOCKA_LIBS)
