noinst_PROGRAMS += tools/recover/h5sluice-recover
tools_recover_h5sluice_recover_SOURCES = tools/recover/main.c tools/launcher/preload.c tools/launcher/preload.h
tools_recover_h5sluice_recover_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"' \
    -DBUILT_LIBDIR='"../../interpose/.libs"'
tools_recover_h5sluice_recover_LDADD = support/libsupport.la $(HDF5_LIBS) $(MPI_LIBS)

# So that configuring again with other folders takes effect.
tools/launcher/recover_h5sluice_recover-preload.$(OBJEXT): Makefile

dist_man_MANS += tools/recover/h5sluice-recover.1
