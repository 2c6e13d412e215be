noinst_LTLIBRARIES += interpose/libh5sluice.la
interpose_libh5sluice_la_SOURCES = \
    interpose/call.c interpose/call.h \
    interpose/commits.c interpose/commits.h \
    interpose/compress.c interpose/compress.h \
    interpose/environment.c interpose/environment.h \
    interpose/files.c interpose/files.h \
    interpose/handles.c interpose/handles.h \
    interpose/incremental.c interpose/incremental.h \
    interpose/library.c interpose/library.h \
    interpose/pins.c interpose/pins.h \
    interpose/registration.c interpose/registration.h \
    interpose/roll.c interpose/roll.h \
    interpose/route.c interpose/route.h \
    interpose/shutdown.c interpose/shutdown.h \
    interpose/tracking.c interpose/tracking.h \
    interpose/wrap_chunk.c \
    interpose/wrap_close.c \
    interpose/wrap_extent.c \
    interpose/wrap_file.c \
    interpose/wrap_link.c \
    interpose/wrap_mpi.c \
    interpose/wrap_open.c \
    interpose/wrap_read.c \
    interpose/wrap_write.c \
    interpose/wrappers.h
interpose_libh5sluice_la_LIBADD = \
    interpose/libreport.la aggregation/libaggregation.la filters/libfilters.la support/libsupport.la

# -z defs proves that no symbol of HDF5 or MPI is needed. -z nodelete keeps our callbacks there for them.
interpose_libh5sluice_la_LDFLAGS = $(SHARED_LDFLAGS) -Wl,-z,defs -Wl,-z,nodelete
