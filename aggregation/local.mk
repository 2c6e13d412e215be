noinst_LTLIBRARIES += aggregation/libaggregation.la
aggregation_libaggregation_la_SOURCES = \
    aggregation/assumptions.c aggregation/assumptions.h \
    aggregation/ledger.c aggregation/ledger.h \
    aggregation/reservation.c aggregation/reservation.h \
    aggregation/schedule.h \
    aggregation/stand_in.c aggregation/stand_in.h \
    aggregation/channel.c aggregation/channel.h \
    aggregation/claims.c aggregation/claims.h \
    aggregation/coder.c aggregation/coder.h \
    aggregation/commit.c aggregation/commit.h \
    aggregation/conversion.c aggregation/conversion.h \
    aggregation/convertor.c aggregation/convertor.h \
    aggregation/coverage.c aggregation/coverage.h \
    aggregation/dataset.c aggregation/dataset.h \
    aggregation/deferred.h \
    aggregation/encode.c aggregation/encode.h \
    aggregation/engine.c aggregation/engine.h \
    aggregation/exchange.c aggregation/exchange.h \
    aggregation/file.c aggregation/file.h \
    aggregation/foreign.c aggregation/foreign.h \
    aggregation/grid.c aggregation/grid.h \
    aggregation/growth.c aggregation/growth.h \
    aggregation/layout.c aggregation/layout.h \
    aggregation/mapping.c aggregation/mapping.h \
    aggregation/output.c aggregation/output.h \
    aggregation/overlay.h \
    aggregation/owners.c aggregation/owners.h \
    aggregation/piece.c aggregation/piece.h \
    aggregation/plan.c aggregation/plan.h \
    aggregation/prefill.c aggregation/prefill.h \
    aggregation/request.c aggregation/request.h \
    aggregation/resize.c \
    aggregation/round.h \
    aggregation/scratch.c aggregation/scratch.h \
    aggregation/selection.c aggregation/selection.h \
    aggregation/storage.c aggregation/storage.h \
    aggregation/supply.c aggregation/supply.h \
    aggregation/transfer_list.c aggregation/transfer_list.h
