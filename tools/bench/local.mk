noinst_PROGRAMS += tools/bench/h5sluice-bench
tools_bench_h5sluice_bench_SOURCES = \
    tools/bench/calls.c tools/bench/calls.h \
    tools/bench/chart.c \
    tools/bench/comparison.c tools/bench/comparison.h \
    tools/bench/derive.c tools/bench/derive.h \
    tools/bench/grid.c tools/bench/grid.h \
    tools/bench/job.c tools/bench/job.h \
    tools/bench/json.c \
    tools/bench/library.c tools/bench/library.h \
    tools/bench/main.c \
    tools/bench/memory.c tools/bench/memory.h \
    tools/bench/options.c tools/bench/options.h \
    tools/bench/pattern.c tools/bench/pattern.h \
    tools/bench/program.c tools/bench/program.h tools/bench/program_hdf5.c tools/bench/program_netcdf.c \
    tools/bench/results.c tools/bench/results.h \
    tools/bench/rivals.c tools/bench/rivals.h \
    tools/bench/scratch.c tools/bench/scratch.h \
    tools/bench/sizing.c tools/bench/sizing.h \
    tools/bench/source.c tools/bench/source.h \
    tools/bench/table.c \
    tools/bench/trial.c tools/bench/trial.h \
    tools/bench/writer.c tools/bench/writer.h \
    tools/launcher/preload.c tools/launcher/preload.h
tools_bench_h5sluice_bench_CPPFLAGS = $(AM_CPPFLAGS) -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"' \
    -DBUILT_LIBDIR='"../../interpose/.libs"'
tools_bench_h5sluice_bench_LDADD = support/libsupport.la $(HDF5_LIBS) $(MPI_LIBS) $(ISAL_LIBS) -ldeflate -lm

# So that configuring again with other folders takes effect.
tools/launcher/bench_h5sluice_bench-preload.$(OBJEXT): Makefile

dist_man_MANS += tools/bench/h5sluice-bench.1
EXTRA_DIST += scripts/measure-targets \
    scripts/targets/__init__.py \
    scripts/targets/arrays.py \
    scripts/targets/switches.py \
    scripts/targets/bench.py \
    scripts/targets/chart.py \
    scripts/targets/costs.py \
    scripts/targets/encoder.py \
    scripts/targets/everyday.py \
    scripts/targets/serial_calls.py \
    scripts/targets/write_arrays.py \
    scripts/targets/writes.py
