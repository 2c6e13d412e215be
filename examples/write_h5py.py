"""
An ordinary h5py program: each rank writes its own planes of one compressed array.

    mpirun -np 2 h5sluice --report -- python3 write_h5py.py waves.h5

On Debian it needs python3-h5py-mpi, and the python3 in /usr/bin.
"""
import sys

import h5py
import numpy as np
from mpi4py import MPI

PLANES_PER_RANK, SIDE = 32, 256


def main(file_name: str) -> None:
    world = MPI.COMM_WORLD
    first, end = world.rank * PLANES_PER_RANK, (world.rank + 1) * PLANES_PER_RANK
    z, y, x = np.ogrid[first:end, :SIDE, :SIDE]
    waves = (np.sin(0.05 * (x + z)) * np.cos(0.03 * y)).astype("f4")

    with h5py.File(file_name, "w", driver="mpio", comm=world) as file:
        dataset = file.create_dataset("waves", (world.size * PLANES_PER_RANK, SIDE, SIDE), "f4",
                                      chunks=(4, SIDE, SIDE), shuffle=True, compression="gzip")
        # With H5SLUICE_DEFER=1, the assignment also works without this block.
        with dataset.collective:
            dataset[first:end] = waves


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: write_h5py.py OUTPUT")
    main(sys.argv[1])
