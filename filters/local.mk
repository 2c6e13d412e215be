noinst_LTLIBRARIES += filters/libfilters.la
filters_libfilters_la_SOURCES = \
    filters/bytes.h \
    filters/codec.h \
    filters/crc32.h \
    filters/crew.h \
    filters/fletcher32.c filters/fletcher32.h \
    filters/libraries.c filters/libraries.h \
    filters/pipeline.c filters/pipeline.h \
    filters/plugin.c filters/plugin.h \
    filters/rounding.c filters/rounding.h \
    filters/shuffle.c filters/shuffle.h \
    filters/zstd.c filters/zstd.h \
    filters/deflate/adler32.h \
    filters/deflate/deflate.c filters/deflate/deflate.h \
    filters/deflate/slices.c filters/deflate/slices.h \
    filters/deflate/zlib_stream.c filters/deflate/zlib_stream.h \
    filters/deflate/encoder/bits.h \
    filters/deflate/encoder/blocks.c filters/deflate/encoder/blocks.h \
    filters/deflate/encoder/choice.c filters/deflate/encoder/choice.h \
    filters/deflate/encoder/encoder.c filters/deflate/encoder/encoder.h \
    filters/deflate/encoder/header.c filters/deflate/encoder/header.h \
    filters/deflate/encoder/histogram.c filters/deflate/encoder/histogram.h \
    filters/deflate/encoder/huffman.c filters/deflate/encoder/huffman.h \
    filters/deflate/encoder/links.c filters/deflate/encoder/links.h \
    filters/deflate/encoder/parsers.h \
    filters/deflate/encoder/runs.c filters/deflate/encoder/runs.h \
    filters/deflate/encoder/search.c filters/deflate/encoder/search.h \
    filters/deflate/encoder/survey.c filters/deflate/encoder/survey.h \
    filters/deflate/encoder/tokens.h \
    filters/deflate/encoder/trial.c filters/deflate/encoder/trial.h \
    filters/deflate/encoder/vectors.h \
    filters/lz4/lz4.c filters/lz4/lz4.h \
    filters/lz4/lz4_block.c filters/lz4/lz4_block.h
