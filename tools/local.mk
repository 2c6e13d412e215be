bin_PROGRAMS += tools/h5sluice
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
