"""What the pytest files share: the library's builds, HDF5 and MPI stacks, jobs and their logs."""
from .builds import BUILD, CACHE, LIBRARY, PROGRAMS, PYTHON, SCRATCH, SOURCE, TESTS, library_variant
from .jobs import Job, LogLine, clean_environment, run
from .leaks import no_leaks
from .sanitizers import SANITIZER_OPTIONS, sanitized
from .scenarios import check_grids, play
from .stacks import DEBIAN, HDF5_1_14, HDF5_2, HDF5_VERSIONS, MPICH, QUICK_OPENINGS, Stack
from .stored import assert_file_routed, assert_grids_routed

__all__ = [
    "BUILD", "CACHE", "DEBIAN", "HDF5_1_14", "HDF5_2", "HDF5_VERSIONS", "Job", "LIBRARY", "LogLine", "MPICH",
    "PROGRAMS", "PYTHON", "QUICK_OPENINGS", "SANITIZER_OPTIONS", "SCRATCH", "SOURCE", "Stack", "TESTS",
    "assert_file_routed", "assert_grids_routed", "check_grids", "clean_environment", "library_variant",
    "no_leaks", "play", "run", "sanitized",
]
