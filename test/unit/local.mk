if HAVE_CMOCKA
check_LTLIBRARIES += test/unit/libfixtures.la
test_unit_libfixtures_la_SOURCES = \
    test/unit/fixtures.c test/unit/fixtures.h \
    test/unit/shapes.c test/unit/shapes.h
test_unit_libfixtures_la_CFLAGS = $(UNIT_TEST_CFLAGS)

UNIT_TEST_CFLAGS = $(TEST_CFLAGS) $(CMOCKA_CFLAGS)
UNIT_TEST_LIBS = test/unit/libfixtures.la aggregation/libaggregation.la filters/libfilters.la \
    support/libsupport.la $(CMOCKA_LIBS)
UNIT_TESTS = \
    test/unit/claims \
    test/unit/convertor \
    test/unit/coverage \
    test/unit/imports \
    test/unit/layout \
    test/unit/known_chunks \
    test/unit/map \
    test/unit/mapping \
    test/unit/owners \
    test/unit/planner \
    test/unit/pool \
    test/unit/stripes \
    test/unit/team_of_one \
    test/unit/text
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

test_unit_claims_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_claims_LDADD = $(UNIT_TEST_LIBS)

test_unit_convertor_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_convertor_LDADD = $(UNIT_TEST_LIBS)

test_unit_coverage_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_coverage_LDADD = $(UNIT_TEST_LIBS)

# One module, bound in each way that the loader knows.
check_LTLIBRARIES += test/unit/lazy.la test/unit/now.la test/unit/no_plt.la
test_unit_lazy_la_SOURCES = test/unit/importer.c
test_unit_lazy_la_LDFLAGS = -module $(SHARED_LDFLAGS) -lz -Wl,-z,lazy
test_unit_now_la_SOURCES = test/unit/importer.c
test_unit_now_la_LDFLAGS = -module $(SHARED_LDFLAGS) -lz -Wl,-z,now,-z,relro
test_unit_no_plt_la_SOURCES = test/unit/importer.c
test_unit_no_plt_la_CFLAGS = $(AM_CFLAGS) -fno-plt
test_unit_no_plt_la_LDFLAGS = -module $(SHARED_LDFLAGS) -lz -Wl,-z,relro
test_unit_imports_CFLAGS = $(UNIT_TEST_CFLAGS) -DBUILT_LIBDIR='"$(abs_builddir)/test/unit/.libs"'
test_unit_imports_LDADD = $(UNIT_TEST_LIBS)

test_unit_layout_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_layout_LDADD = $(UNIT_TEST_LIBS)

test_unit_known_chunks_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_known_chunks_LDADD = $(UNIT_TEST_LIBS)

test_unit_map_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_map_LDADD = $(UNIT_TEST_LIBS)

test_unit_mapping_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_mapping_LDADD = $(UNIT_TEST_LIBS)

test_unit_owners_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_owners_LDADD = $(UNIT_TEST_LIBS)

test_unit_planner_SOURCES = test/unit/planner.c \
    test/unit/patterns.c test/unit/patterns.h \
    test/unit/simulation.c test/unit/simulation.h
test_unit_planner_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_planner_LDADD = $(UNIT_TEST_LIBS)

test_unit_pool_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_pool_LDADD = $(UNIT_TEST_LIBS)

test_unit_stripes_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_stripes_LDADD = $(UNIT_TEST_LIBS)

test_unit_team_of_one_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_team_of_one_LDADD = $(UNIT_TEST_LIBS)

test_unit_text_CFLAGS = $(UNIT_TEST_CFLAGS)
test_unit_text_LDADD = $(UNIT_TEST_LIBS)
endif
