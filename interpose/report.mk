noinst_LTLIBRARIES += interpose/libreport.la
interpose_libreport_la_SOURCES = \
    interpose/report.c interpose/report.h \
    interpose/report_advice.c interpose/report_advice.h \
    interpose/report_json.c \
    interpose/report_store.c interpose/report_store.h \
    interpose/report_summary.h \
    interpose/report_table.c
