"""Each rank creates a dataset of its own, which HDF5 forbids; then all reach one by different links."""
import h5py
from mpi4py import MPI

rank = MPI.COMM_WORLD.rank

for name, path in ("datasets", f"rank{rank}"), ("groups", f"rank{rank}/values"):
    with h5py.File(f"{name}.h5", "w", driver="mpio", comm=MPI.COMM_WORLD) as file:
        try:
            file.create_dataset(path, data=range(100), compression="gzip")
        except (OSError, RuntimeError, ValueError) as error:
            print("refused", "different datasets" in str(error), flush=True)

with h5py.File("links.h5", "w", driver="mpio", comm=MPI.COMM_WORLD) as file:
    file["other"] = file.create_group("group")
    file["other" if rank else "group"].create_dataset("values", data=range(100), compression="gzip")
