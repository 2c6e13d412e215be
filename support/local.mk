noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
    support/failure.c support/failure.h \
    support/log.c support/log.h \
    support/numbers.h \
    support/real_mpi.c support/real_mpi.h \
    support/settings.c support/settings.h \
    support/tally.h \
    support/team.c support/team.h \
    support/text.c support/text.h \
    support/values.c support/values.h
