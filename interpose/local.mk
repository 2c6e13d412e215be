noinst_LTLIBRARIES += interpose/libh5sluice.la
interpose_libh5sluice_la_SOURCES = \
    interpose/binding/callers.c interpose/binding/callers.h \
    interpose/binding/environment.c interpose/binding/environment.h \
    interpose/binding/lent_filters.c interpose/binding/lent_filters.h \
    interpose/binding/library.c interpose/binding/library.h \
    interpose/binding/rules_source.c interpose/binding/rules_source.h \
    interpose/binding/slots.c interpose/binding/slots.h \
    interpose/binding/wrapped_functions.h \
    interpose/flush/flush_points.c interpose/flush/flush_points.h \
    interpose/flush/held_points.c interpose/flush/held_points.h \
    interpose/flush/recovery.c interpose/flush/recovery.h \
    interpose/flush/shutdown.c interpose/flush/shutdown.h \
    interpose/flush/unlinked_objects.c interpose/flush/unlinked_objects.h \
    interpose/policy/access_list.c interpose/policy/access_list.h \
    interpose/policy/added_pipeline.c interpose/policy/added_pipeline.h \
    interpose/policy/chunk_shape.c interpose/policy/chunk_shape.h \
    interpose/policy/compress.c interpose/policy/compress.h \
    interpose/policy/forwarded_write.c interpose/policy/forwarded_write.h \
    interpose/policy/holding.c interpose/policy/holding.h \
    interpose/policy/independent_list.h \
    interpose/policy/late_missing.c interpose/policy/late_missing.h \
    interpose/policy/route.c interpose/policy/route.h \
    interpose/policy/same_call_check.c interpose/policy/same_call_check.h \
    interpose/policy/same_name_check.c interpose/policy/same_name_check.h \
    interpose/policy/split_chunks.c interpose/policy/split_chunks.h \
    interpose/policy/split_datasets.c interpose/policy/split_datasets.h \
    interpose/policy/split_record.c interpose/policy/split_record.h \
    interpose/policy/stale_reads.c interpose/policy/stale_reads.h \
    interpose/registry/call.c interpose/registry/call.h \
    interpose/registry/open_datasets.c interpose/registry/open_datasets.h \
    interpose/registry/open_files.c interpose/registry/open_files.h \
    interpose/registry/serial_files.c interpose/registry/serial_files.h \
    interpose/registry/timing.c interpose/registry/timing.h \
    interpose/registry/tracking.c interpose/registry/tracking.h \
    interpose/wrappers/attribute.c \
    interpose/wrappers/chunk.c \
    interpose/wrappers/close.c \
    interpose/wrappers/comment.c \
    interpose/wrappers/extent.c \
    interpose/wrappers/file.c \
    interpose/wrappers/held.c \
    interpose/wrappers/link.c \
    interpose/wrappers/mpi.c \
    interpose/wrappers/open.c \
    interpose/wrappers/read.c \
    interpose/wrappers/storage.c \
    interpose/wrappers/visit.c interpose/wrappers/visit.h \
    interpose/wrappers/write.c
interpose_libh5sluice_la_LIBADD = \
    interpose/libreport.la aggregation/libaggregation.la filters/libfilters.la support/libsupport.la

# -z defs proves that no symbol of HDF5 or MPI is needed. -z nodelete keeps our callbacks there for them.
interpose_libh5sluice_la_LDFLAGS = $(SHARED_LDFLAGS) -Wl,-z,defs -Wl,-z,nodelete -Wl,--hash-style=gnu
