"""idioms.py write|check IDIOM...: ways in which h5py programs write, each to IDIOM.h5."""
import sys
import zlib

import h5py
import numpy as np
from mpi4py import MPI

COMM = MPI.COMM_WORLD
ROWS, COLUMNS = 24, 50
VALUES = (np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS) * 11 % 701).astype("i4")


def create(file, name="data", dtype="i4", chunks=(5, 20)):
    return file.create_dataset(name, VALUES.shape, dtype, chunks=chunks, compression="gzip")


def share(rank=COMM.rank, ranks=COMM.size):
    return slice(ROWS * rank // ranks, ROWS * (rank + 1) // ranks)


def narrowed(file):
    data = create(file, dtype="f4")
    with data.collective:
        data[share()] = VALUES[share()].astype("f8")


def masked(file):
    data = create(file)
    mine = VALUES % COMM.size == COMM.rank
    with data.collective:
        data[mine] = VALUES[mine]


def independent_rows(file):
    create(file)
    for row in range(COMM.rank, ROWS, COMM.size):
        file["data"][row] = VALUES[row]


def empty_slice(file):
    """h5py makes no call at all for rank 0."""
    data = create(file)
    mine = share(COMM.rank - 1, COMM.size - 1) if COMM.rank else slice(0, 0)
    with data.collective:
        data[mine] = VALUES[mine]


def dataset_per_rank(file):
    mine = [create(file, f"of_rank_{rank}") for rank in range(COMM.size)][COMM.rank]
    with mine.collective:
        mine[...] = VALUES


def precompressed(file):
    data = create(file, chunks=(2, COLUMNS))
    for row in range(2 * COMM.rank, ROWS, 2 * COMM.size):
        data.id.write_direct_chunk((row, 0), zlib.compress(VALUES[row:row + 2].tobytes(), 9))


def read_back(file):
    data = create(file)
    data[share()] = VALUES[share()]
    assert (data[share()] == VALUES[share()]).all()
    COMM.Barrier()
    assert (data[...] == VALUES).all()


def never_closed(file):
    """The file is closed as the interpreter ends."""
    independent_rows(file)
    globals()["kept_open"] = file


def main(action, *idioms):
    for idiom in idioms:
        if action == "check":
            with h5py.File(f"{idiom}.h5") as file:
                assert len(file) > 0 and all((data[...] == VALUES).all() for data in file.values()), idiom
        else:
            file = h5py.File(f"{idiom}.h5", "w", driver="mpio", comm=COMM)
            globals()[idiom](file)
            if idiom != "never_closed":
                file.close()


main(*sys.argv[1:])
