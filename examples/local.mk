if HAVE_MPI
noinst_PROGRAMS += examples/simulation
endif
examples_simulation_SOURCES = examples/array.c examples/array.h examples/simulation.c
examples_simulation_LDADD = $(HDF5_LIBS) $(MPI_LIBS) -lm

EXTRA_DIST += examples/demo examples/model.c examples/model.rules examples/write_h5py.py examples/write_netcdf.c
