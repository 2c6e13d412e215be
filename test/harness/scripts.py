"""Runs h5py scripts, with or without h5sluice, in one process or under mpirun."""
import textwrap

from .builds import LIBRARY, PYTHON
from .jobs import run
from .stacks import DEBIAN

PRELUDE = """
import os, h5py, numpy as np
def field(*shape, dtype="f4", seed=1):
    walk = np.random.default_rng(seed).normal(size=int(np.prod(shape))).cumsum()
    return walk.astype(dtype).reshape(shape)
GZIP = dict(compression="gzip", shuffle=True)
"""

PARALLEL = """
from mpi4py import MPI
comm, rank, ranks = MPI.COMM_WORLD, MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
def shared(name, mode):
    return h5py.File(name, mode, driver="mpio", comm=comm)
def read_together(dataset, selection):  # h5py's indexing reads independently, whatever it is told
    values = np.empty_like(np.empty(dataset.shape, dataset.dtype)[selection], order="C")
    with dataset.collective:
        dataset.read_direct(values, selection)
    return values
def part(length):
    return slice(length * rank // ranks, length * (rank + 1) // ranks)
"""


def run_under(settings, *command, library=LIBRARY, env=None, **options):
    """Without mpirun. With `settings` None, without h5sluice too."""
    variables = [f"H5SLUICE_{name}={value}" for name, value in (settings or {}).items()]
    preload = [] if settings is None else [f"LD_PRELOAD={library}"]
    return run(["env", *preload, *variables, *command], env=env, **options)


def script(folder, text, settings=None, ranks=None, **options):
    if ranks:
        return DEBIAN.mpirun(ranks, PYTHON, "-c", PRELUDE + PARALLEL + textwrap.dedent(text), cwd=folder,
                             settings=settings, **{"preload": settings is not None} | options)
    return run_under(settings, PYTHON, "-c", PRELUDE + textwrap.dedent(text), cwd=folder, **options)
