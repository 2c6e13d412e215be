"""compress_h5py.py start|restart FILE: plain h5py with its default, independent writes. Element i is i."""
import sys

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
ramp = numpy.arange(600 * 1000).reshape(600, 1000)
again = sys.argv[1] == "restart"

with h5py.File(sys.argv[2], "r+" if again else "w", driver="mpio", comm=world) as file:
    if not again:
        file.create_dataset("grid", ramp.shape, "i4")
        file.create_dataset("series", (0, 1000), "i4", maxshape=(None, 1000))
    first, end = (301, 600) if again else (0, 301)
    file["grid"][first + world.rank:end:world.size] = ramp[first + world.rank:end:world.size]

    series = file["series"]
    for row in range(len(series), len(series) + 10):
        series.resize(row + 1, axis=0)
        if row % world.size == world.rank:
            series[row] = ramp[row]
    world.Barrier()
    assert (series[...] == ramp[:len(series)]).all() and (file["grid"][:end] == ramp[:end]).all()
