if HAVE_CMOCKA
check_PROGRAMS += test/unit/settings/parser
TESTS += test/unit/settings/parser
check_PROGRAMS += test/unit/settings/rules
TESTS += test/unit/settings/rules
endif
test_unit_settings_parser_SOURCES = test/unit/settings/parser.c
test_unit_settings_parser_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
test_unit_settings_parser_LDADD = support/libsupport.la $(CMOCKA_LIBS)
test_unit_settings_rules_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
test_unit_settings_rules_LDADD = support/libsupport.la $(CMOCKA_LIBS)
