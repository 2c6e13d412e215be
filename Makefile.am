# One make for the whole tree. Each folder lists its own files in local.mk.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir) $(MPI_CFLAGS) $(HDF5_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNING_CFLAGS)

# Without some -rpath, libtool would make only an archive of a library that it does not install.
SHARED_LDFLAGS = -avoid-version -rpath /unused

# Tests are compiled without the strict warnings.
TEST_CFLAGS = -std=c11 -pthread -Wall

check_LTLIBRARIES =
check_PROGRAMS =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
dist_man_MANS =
CLEANFILES =
EXTRA_DIST = support/mpi/absent/mpi.h LICENSE .clang-format .clang-tidy scripts/check-layers scripts/install-packages
TESTS =

include support/local.mk
include filters/local.mk
include aggregation/local.mk
include interpose/report/local.mk
include interpose/local.mk
include tools/launcher/local.mk
commands = tools/h5sluice
include tools/report/local.mk
if HAVE_MPI
include tools/bench/local.mk
include tools/recover/local.mk
commands += tools/bench/h5sluice-bench tools/recover/h5sluice-recover
endif
include examples/local.mk
include docs/local.mk
include test/local.mk
include test/unit/filters/local.mk
include test/unit/report/local.mk
include test/unit/settings/local.mk
include test/unit/local.mk

# Not through libtool, which fails on a prefix with a space and adds a .la file that nothing could use.
install-exec-local: interpose/libh5sluice.la $(commands)
	$(MKDIR_P) "$(DESTDIR)$(libdir)" "$(DESTDIR)$(bindir)"
	$(INSTALL_PROGRAM) interpose/.libs/libh5sluice.so "$(DESTDIR)$(libdir)"
	$(INSTALL_PROGRAM) $(commands) "$(DESTDIR)$(bindir)"

install-data-local: install-modulefile install-pages
uninstall-local: uninstall-modulefile uninstall-pages
	rm -f "$(DESTDIR)$(libdir)/libh5sluice.so"
	for command in $(commands); do rm -f "$(DESTDIR)$(bindir)/$${command##*/}"; done

# Folders that bear our name go too, unless something else is in them.
uninstall-hook:
	for folder in "$(docdir)/docs" "$(docdir)" "$(moduledir)"; do rmdir "$(DESTDIR)$$folder" 2>/dev/null || :; done
