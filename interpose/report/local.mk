noinst_LTLIBRARIES += interpose/libreport.la
interpose_libreport_la_SOURCES = \
    interpose/report/report.c interpose/report/report.h \
    interpose/report/report_advice.c interpose/report/report_advice.h \
    interpose/report/report_file.c interpose/report/report_file.h \
    interpose/report/report_job.c interpose/report/report_job.h \
    interpose/report/report_line.c \
    interpose/report/report_records.c interpose/report/report_records.h \
    interpose/report/report_relay.c interpose/report/report_relay.h \
    interpose/report/report_sample.c interpose/report/report_sample.h \
    interpose/report/report_series.c interpose/report/report_series.h \
    interpose/report/report_storage.c interpose/report/report_storage.h \
    interpose/report/report_summary.h \
    interpose/report/report_table.c
