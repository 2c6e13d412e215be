noinst_LTLIBRARIES += support/libsupport.la
support_libsupport_la_SOURCES = \
    support/clock.h \
    support/entry_points.c support/entry_points.h \
    support/failure.c support/failure.h \
    support/imports.c support/imports.h \
    support/loader.c support/loader.h \
    support/log.c support/log.h \
    support/map.c support/map.h \
    support/memory.c support/memory.h \
    support/numbers.h \
    support/path.h \
    support/pool.c support/pool.h \
    support/process.c support/process.h \
    support/read_tally.c support/read_tally.h \
    support/tally.h \
    support/text.c support/text.h \
    support/hdf5/error_stack.c support/hdf5/error_stack.h \
    support/hdf5/real_hdf5.c support/hdf5/real_hdf5.h \
    support/mpi/absent_ranks.c support/mpi/absent_ranks.h \
    support/mpi/cores.c support/mpi/cores.h \
    support/mpi/cpu_quotas.c support/mpi/cpu_quotas.h \
    support/mpi/meeting.c support/mpi/meeting.h \
    support/mpi/real_mpi.c support/mpi/real_mpi.h \
    support/mpi/shared_clock.c support/mpi/shared_clock.h \
    support/mpi/team.c support/mpi/team.h \
    support/settings/name_pattern.c support/settings/name_pattern.h \
    support/settings/rule_pattern.c support/settings/rule_pattern.h \
    support/settings/rules.c support/settings/rules.h \
    support/settings/settings.c support/settings/settings.h \
    support/settings/values.c support/settings/values.h
