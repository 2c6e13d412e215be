noinst_LTLIBRARIES += filters/libfilters.la
filters_libfilters_la_SOURCES = \
    filters/bytes.h \
    filters/codec.h \
    filters/deflate.c filters/deflate.h \
    filters/encoder/bits.h \
    filters/encoder/blocks.c filters/encoder/blocks.h \
    filters/encoder/budget.c filters/encoder/budget.h \
    filters/encoder/choice.c filters/encoder/choice.h \
    filters/encoder/encoder.c filters/encoder/encoder.h \
    filters/encoder/greedy.c filters/encoder/greedy.h \
    filters/encoder/haste.c filters/encoder/haste.h \
    filters/encoder/header.c filters/encoder/header.h \
    filters/encoder/histogram.c filters/encoder/histogram.h \
    filters/encoder/huffman.c filters/encoder/huffman.h \
    filters/encoder/lazy.c filters/encoder/lazy.h \
    filters/encoder/parsers.c filters/encoder/parsers.h \
    filters/encoder/runs.c filters/encoder/runs.h \
    filters/encoder/survey.c filters/encoder/survey.h \
    filters/encoder/tokens.h \
    filters/encoder/trial.c filters/encoder/trial.h \
    filters/encoder/vectors.h \
    filters/fletcher32.c filters/fletcher32.h \
    filters/libraries.c filters/libraries.h \
    filters/lz4.c filters/lz4.h \
    filters/lz4_block.c filters/lz4_block.h \
    filters/pipeline.c filters/pipeline.h \
    filters/plugin.c filters/plugin.h \
    filters/shuffle.c filters/shuffle.h \
    filters/zlib_stream.c filters/zlib_stream.h \
    filters/zstd.c filters/zstd.h
