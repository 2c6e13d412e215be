noinst_LTLIBRARIES += aggregation/libaggregation.la
aggregation_libaggregation_la_SOURCES = \
    aggregation/chunk/builder.c aggregation/chunk/builder.h \
    aggregation/deferred/deferred.c aggregation/deferred/deferred.h \
    aggregation/deferred/deferred_commit.c \
    aggregation/deferred/deferred_write.c \
    aggregation/deferred/inheritance.c aggregation/deferred/inheritance.h \
    aggregation/deferred/joint_transfer.c aggregation/deferred/joint_transfer.h \
    aggregation/deferred/ordering.c aggregation/deferred/ordering.h \
    aggregation/deferred/transaction.c aggregation/deferred/transaction.h \
    aggregation/deferred/journal/journal.c aggregation/deferred/journal/journal.h \
    aggregation/deferred/journal/journal_append.c aggregation/deferred/journal/journal_append.h \
    aggregation/deferred/journal/journal_files.c aggregation/deferred/journal/journal_files.h \
    aggregation/deferred/journal/journal_folder.c aggregation/deferred/journal/journal_folder.h \
    aggregation/deferred/journal/journal_record.c aggregation/deferred/journal/journal_record.h \
    aggregation/deferred/journal/journal_release.c aggregation/deferred/journal/journal_release.h \
    aggregation/deferred/journal/journal_replay.c aggregation/deferred/journal/journal_replay.h \
    aggregation/deferred/journal/journal_scan.c aggregation/deferred/journal/journal_scan.h \
    aggregation/deferred/journal/journal_source.c aggregation/deferred/journal/journal_source.h \
    aggregation/deferred/journal/journal_state.c aggregation/deferred/journal/journal_state.h \
    aggregation/deferred/journal/journal_window.c aggregation/deferred/journal/journal_window.h \
    aggregation/deferred/journal/undo_log.c aggregation/deferred/journal/undo_log.h \
    aggregation/engine/chunk_cache.c aggregation/engine/chunk_cache.h \
    aggregation/engine/compress_pipeline.c aggregation/engine/compress_pipeline.h \
    aggregation/engine/dataset.c aggregation/engine/dataset.h \
    aggregation/engine/engine.c aggregation/engine/engine.h \
    aggregation/engine/file.c aggregation/engine/file.h \
    aggregation/engine/memory_file.c aggregation/engine/memory_file.h \
    aggregation/exchange/doubt.c aggregation/exchange/doubt.h \
    aggregation/exchange/exchange.c aggregation/exchange/exchange.h \
    aggregation/exchange/receiver.c aggregation/exchange/receiver.h \
    aggregation/exchange/round.h \
    aggregation/exchange/sender.c aggregation/exchange/sender.h \
    aggregation/filtering/chunk_filter.c aggregation/filtering/chunk_filter.h \
    aggregation/filtering/hdf5_filters.c aggregation/filtering/hdf5_filters.h \
    aggregation/geometry/convertor.c aggregation/geometry/convertor.h \
    aggregation/geometry/coverage.c aggregation/geometry/coverage.h \
    aggregation/geometry/grid.c aggregation/geometry/grid.h \
    aggregation/geometry/layout.c aggregation/geometry/layout.h \
    aggregation/geometry/mapping.c aggregation/geometry/mapping.h \
    aggregation/geometry/piece.c aggregation/geometry/piece.h \
    aggregation/geometry/selection.c aggregation/geometry/selection.h \
    aggregation/held/departure.c aggregation/held/departure.h \
    aggregation/held/held.c aggregation/held/held.h \
    aggregation/held/hold.c aggregation/held/hold.h \
    aggregation/held/parcel.c aggregation/held/parcel.h \
    aggregation/plan/claims.c aggregation/plan/claims.h \
    aggregation/plan/owners.c aggregation/plan/owners.h \
    aggregation/plan/plan.c aggregation/plan/plan.h \
    aggregation/read/decode_step.c aggregation/read/decode_step.h \
    aggregation/read/file_reads.c aggregation/read/file_reads.h \
    aggregation/read/handout.c aggregation/read/handout.h \
    aggregation/read/lease.c aggregation/read/lease.h \
    aggregation/read/overlay.c aggregation/read/overlay.h \
    aggregation/read/read.c aggregation/read/read.h \
    aggregation/read/reading.h \
    aggregation/read/shared_read.c aggregation/read/shared_read.h \
    aggregation/request/request.c aggregation/request/request.h \
    aggregation/request/transfer_list.c aggregation/request/transfer_list.h \
    aggregation/request/type_conversion.c aggregation/request/type_conversion.h \
    aggregation/store/schedule.h \
    aggregation/store/store.h \
    aggregation/store/mpio/assumptions.c aggregation/store/mpio/assumptions.h \
    aggregation/store/mpio/chunk_index.c aggregation/store/mpio/chunk_index.h \
    aggregation/store/mpio/commit.c aggregation/store/mpio/commit.h \
    aggregation/store/mpio/ledger.c aggregation/store/mpio/ledger.h \
    aggregation/store/mpio/mpio_store.c aggregation/store/mpio/mpio_store.h \
    aggregation/store/mpio/output.c aggregation/store/mpio/output.h \
    aggregation/store/mpio/reservation.c aggregation/store/mpio/reservation.h \
    aggregation/store/mpio/stand_in.c aggregation/store/mpio/stand_in.h \
    aggregation/store/quirks/incremental.c aggregation/store/quirks/incremental.h \
    aggregation/store/quirks/old_resize.c aggregation/store/quirks/old_resize.h \
    aggregation/store/quirks/prefill.c aggregation/store/quirks/prefill.h \
    aggregation/store/serial/serial_store.c aggregation/store/serial/serial_store.h \
    aggregation/write/filter_step.c aggregation/write/filter_step.h \
    aggregation/write/resize.c aggregation/write/resize.h \
    aggregation/write/write.c aggregation/write/write.h
