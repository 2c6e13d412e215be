noinst_LTLIBRARIES += interpose/libreport.la
interpose_libreport_la_SOURCES = \
    interpose/report/report.c interpose/report/report.h \
    interpose/report/report_advice.c interpose/report/report_advice.h \
    interpose/report/report_json.c \
    interpose/report/report_store.c interpose/report/report_store.h \
    interpose/report/report_summary.h \
    interpose/report/report_table.c
