if HAVE_JSON_C
noinst_PROGRAMS += tools/report/h5sluice-report
commands += tools/report/h5sluice-report
dist_man_MANS += tools/report/h5sluice-report.1
endif
tools_report_h5sluice_report_SOURCES = \
    tools/report/documents.c tools/report/documents.h \
    tools/report/main.c \
    tools/report/messages.c tools/report/messages.h \
    tools/report/output.h tools/report/output_json.c tools/report/output_table.c \
    tools/report/sums.c tools/report/sums.h
tools_report_h5sluice_report_LDADD = support/libsupport.la -ljson-c
