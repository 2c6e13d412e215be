noinst_PROGRAMS += tools/h5sluice
tools_h5sluice_SOURCES = \
    tools/binary.c tools/binary.h \
    tools/check.c tools/check.h \
    tools/complain.c tools/complain.h \
    tools/h5sluice.c \
    tools/options.c tools/options.h \
    tools/preload.c tools/preload.h \
    tools/program.c tools/program.h \
    tools/survey.c tools/survey.h
tools_h5sluice_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"'
tools_h5sluice_LDADD = support/libsupport.la

# So that configuring again with other folders takes effect.
tools/h5sluice-preload.$(OBJEXT): Makefile

dist_man_MANS += tools/h5sluice.1 tools/h5sluice-settings.7

modulefilesdir = $(datadir)/modulefiles
moduledir = $(modulefilesdir)/$(PACKAGE)
EXTRA_DIST += tools/modulefile.in

# Made as it is installed, because "make install prefix=..." changes the folders that it names.
.PHONY: install-modulefile uninstall-modulefile
install-modulefile:
	$(MKDIR_P) "$(DESTDIR)$(moduledir)"
	literal() { printf '%s\n' "$$1" | sed 's/[&|\]/\\&/g'; }; \
	sed -e "s|@bindir[@]|$$(literal '$(bindir)')|" -e "s|@mandir[@]|$$(literal '$(mandir)')|" \
	    -e 's|@mpi[@]|$(MPI_FLAVOUR)|' -e 's|@version[@]|$(VERSION)|' \
	    $(srcdir)/tools/modulefile.in >"$(DESTDIR)$(moduledir)/$(VERSION)"
	chmod 644 "$(DESTDIR)$(moduledir)/$(VERSION)"

uninstall-modulefile:
	rm -f "$(DESTDIR)$(moduledir)/$(VERSION)"
