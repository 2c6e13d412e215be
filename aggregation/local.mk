noinst_LTLIBRARIES += aggregation/libaggregation.la
aggregation_libaggregation_la_SOURCES = \
    aggregation/claims.c aggregation/claims.h \
    aggregation/coder.h \
    aggregation/conversion.h \
    aggregation/convertor.c aggregation/convertor.h \
    aggregation/coverage.c aggregation/coverage.h \
    aggregation/dataset.h \
    aggregation/deferred.h \
    aggregation/engine.h \
    aggregation/file.h \
    aggregation/foreign.h \
    aggregation/grid.c aggregation/grid.h \
    aggregation/layout.c aggregation/layout.h \
    aggregation/mapping.c aggregation/mapping.h \
    aggregation/overlay.h \
    aggregation/owners.c aggregation/owners.h \
    aggregation/piece.c aggregation/piece.h \
    aggregation/request.h \
    aggregation/selection.c aggregation/selection.h \
    aggregation/storage.h
