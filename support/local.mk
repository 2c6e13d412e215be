noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
    support/clock.h \
    support/cores.c support/cores.h \
    support/error_stack.c support/error_stack.h \
    support/failure.c support/failure.h \
    support/loader.c support/loader.h \
    support/log.c support/log.h \
    support/map.c support/map.h \
    support/memory.c support/memory.h \
    support/numbers.h \
    support/path.h \
    support/pool.c support/pool.h \
    support/real_hdf5.c support/real_hdf5.h \
    support/real_mpi.c support/real_mpi.h \
    support/settings.c support/settings.h \
    support/tally.h \
    support/team.c support/team.h \
    support/text.c support/text.h \
    support/values.c support/values.h
