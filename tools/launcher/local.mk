noinst_PROGRAMS += tools/h5sluice
tools_h5sluice_SOURCES = \
    tools/launcher/binary.c tools/launcher/binary.h \
    tools/launcher/check.c tools/launcher/check.h \
    tools/launcher/complain.c tools/launcher/complain.h \
    tools/launcher/h5sluice.c \
    tools/launcher/options.c tools/launcher/options.h \
    tools/launcher/preload.c tools/launcher/preload.h \
    tools/launcher/program.c tools/launcher/program.h \
    tools/launcher/rules_check.c tools/launcher/rules_check.h \
    tools/launcher/survey.c tools/launcher/survey.h
tools_h5sluice_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"'
tools_h5sluice_LDADD = support/libsupport.la

# So that configuring again with other folders takes effect.
tools/launcher/h5sluice-preload.$(OBJEXT): Makefile

dist_man_MANS += tools/launcher/h5sluice.1 tools/launcher/h5sluice-settings.7

modulefilesdir = $(datadir)/modulefiles
moduledir = $(modulefilesdir)/$(PACKAGE)
EXTRA_DIST += tools/launcher/modulefile.in

# The folder that the module h5sluice/auto names in H5SLUICE_REPORT, if any.
reportdir =

# Made as it is installed, because "make install prefix=..." changes the folders that it names.
# Without .version, Environment Modules would take "auto" for the latest version, and load it by default.
.PHONY: install-modulefile uninstall-modulefile
install-modulefile:
	$(MKDIR_P) "$(DESTDIR)$(moduledir)"
	literal() { printf '%s\n' "$$1" | sed 's/[&|\]/\\&/g'; }; \
	sed -e "s|@bindir[@]|$$(literal '$(bindir)')|" -e "s|@mandir[@]|$$(literal '$(mandir)')|" \
	    -e "s|@libdir[@]|$$(literal '$(libdir)')|" -e "s|@reportdir[@]|$$(literal '$(reportdir)')|" \
	    -e 's|@mpi[@]|$(MPI_FLAVOUR)|' -e 's|@version[@]|$(VERSION)|' \
	    $(srcdir)/tools/launcher/modulefile.in >"$(DESTDIR)$(moduledir)/auto"
	cd "$(DESTDIR)$(moduledir)" && sed '/^# What follows is h5sluice.auto/,$$d' auto >$(VERSION) && \
	    printf '#%%Module1.0\nset ModulesVersion $(VERSION)\n' >.version && chmod 644 auto $(VERSION) .version

uninstall-modulefile:
	for name in auto $(VERSION) .version; do rm -f "$(DESTDIR)$(moduledir)/$$name"; done
