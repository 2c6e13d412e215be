noinst_LTLIBRARIES += filters/libfilters.la
filters_libfilters_la_SOURCES = \
    filters/bytes.h \
    filters/codec.h \
    filters/deflate.c filters/deflate.h \
    filters/fletcher32.c filters/fletcher32.h \
    filters/libraries.c filters/libraries.h \
    filters/lz4.c filters/lz4.h \
    filters/pipeline.c filters/pipeline.h \
    filters/plugin.c filters/plugin.h \
    filters/shuffle.c filters/shuffle.h \
    filters/zlib_stream.c filters/zlib_stream.h \
    filters/zstd.c filters/zstd.h
