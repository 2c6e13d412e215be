noinst_PROGRAMS += examples/simulation
examples_simulation_SOURCES = examples/array.c examples/array.h examples/model.c examples/model.rules examples/simulation.c
examples_simulation_LDADD = $(HDF5_LIBS) $(MPI_LIBS) -lm

EXTRA_DIST += examples/demo examples/write_h5py.py examples/write_netcdf.c
