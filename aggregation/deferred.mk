aggregation_libaggregation_la_SOURCES += \
    aggregation/deferred.c aggregation/deferred_commit.c aggregation/deferred_write.c \
    aggregation/journal.c aggregation/journal.h \
    aggregation/journal_folder.c aggregation/journal_folder.h \
    aggregation/journal_record.c aggregation/journal_record.h \
    aggregation/journal_replay.c aggregation/journal_replay.h \
    aggregation/journal_scan.c aggregation/journal_scan.h \
    aggregation/journal_window.c aggregation/journal_window.h \
    aggregation/overlay.c \
    aggregation/overlay_cover.c aggregation/overlay_cover.h
