noinst_LTLIBRARIES += interpose/libh5sluice.la
interpose_libh5sluice_la_SOURCES = \
    interpose/binding/callers.c interpose/binding/callers.h \
    interpose/binding/environment.c interpose/binding/environment.h \
    interpose/binding/lent_filters.c interpose/binding/lent_filters.h \
    interpose/binding/library.c interpose/binding/library.h \
    interpose/binding/rules_source.c interpose/binding/rules_source.h \
    interpose/binding/slots.c interpose/binding/slots.h \
    interpose/binding/wrapped_functions.h \
    interpose/flush/recovery.c interpose/flush/recovery.h \
    interpose/flush/settle.c interpose/flush/settle.h \
    interpose/flush/shutdown.c interpose/flush/shutdown.h \
    interpose/flush/unlinked_objects.c interpose/flush/unlinked_objects.h \
    interpose/paths/by_hdf5.c interpose/paths/by_hdf5.h \
    interpose/paths/direct.c \
    interpose/paths/forward.c \
    interpose/paths/journal.c \
    interpose/paths/path.h \
    interpose/paths/reading.c interpose/paths/reading.h \
    interpose/paths/resizing.c interpose/paths/resizing.h \
    interpose/paths/route.c interpose/paths/route.h \
    interpose/paths/serial.c \
    interpose/policy/access_list.c interpose/policy/access_list.h \
    interpose/policy/added_pipeline.c interpose/policy/added_pipeline.h \
    interpose/policy/attributes.c interpose/policy/attributes.h \
    interpose/policy/chunk_shape.c interpose/policy/chunk_shape.h \
    interpose/policy/compress.c interpose/policy/compress.h \
    interpose/policy/copying.c interpose/policy/copying.h \
    interpose/policy/creation.c interpose/policy/creation.h \
    interpose/policy/effects.c interpose/policy/effects.h \
    interpose/policy/file_opening.c interpose/policy/file_opening.h \
    interpose/policy/hdf5_cache.c interpose/policy/hdf5_cache.h \
    interpose/policy/opening.c interpose/policy/opening.h \
    interpose/policy/raw_chunks.c interpose/policy/raw_chunks.h \
    interpose/policy/read.c interpose/policy/read.h \
    interpose/policy/same_call_check.c interpose/policy/same_call_check.h \
    interpose/policy/same_name_check.c interpose/policy/same_name_check.h \
    interpose/policy/storage_queries.c interpose/policy/storage_queries.h \
    interpose/policy/write.c interpose/policy/write.h \
    interpose/registry/call.c interpose/registry/call.h \
    interpose/registry/compress2_slot.c interpose/registry/compress2_slot.h \
    interpose/registry/handles.c interpose/registry/handles.h \
    interpose/registry/lookup.c interpose/registry/lookup.h \
    interpose/registry/mpi_files.c interpose/registry/mpi_files.h \
    interpose/registry/open_datasets.c interpose/registry/open_datasets.h \
    interpose/registry/open_files.c interpose/registry/open_files.h \
    interpose/registry/registry.c interpose/registry/registry.h \
    interpose/registry/rulings.c interpose/registry/rulings.h \
    interpose/registry/serial_files.c interpose/registry/serial_files.h \
    interpose/wrappers/attribute.c \
    interpose/wrappers/effects.c \
    interpose/wrappers/file.c \
    interpose/wrappers/mpi.c \
    interpose/wrappers/object.c \
    interpose/wrappers/read.c \
    interpose/wrappers/storage.c \
    interpose/wrappers/wrapper.h \
    interpose/wrappers/write.c
interpose_libh5sluice_la_LIBADD = \
    interpose/libreport.la aggregation/libaggregation.la filters/libfilters.la support/libsupport.la

# -z defs proves that no symbol of HDF5 or MPI is needed. -z nodelete keeps our callbacks there for them.
interpose_libh5sluice_la_LDFLAGS = $(SHARED_LDFLAGS) -Wl,-z,defs -Wl,-z,nodelete -Wl,--hash-style=gnu
