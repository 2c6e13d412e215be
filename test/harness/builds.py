"""Where the source and the build under test are, and further builds of the library."""
import fcntl
import functools
import os
from pathlib import Path

from .jobs import run

SOURCE = Path(__file__).resolve().parents[2]
TESTS = SOURCE / "test"
PROGRAMS = TESTS / "harness" / "programs"  # the C that several folders share
BUILD = Path(os.environ.get("TEST_BUILD_DIR", SOURCE / "build")).resolve()
CACHE = BUILD / "test-cache"

LIBRARY_IN_BUILD = "interpose/.libs/libh5sluice.so"
LIBRARY = BUILD / LIBRARY_IN_BUILD

# For a test that makes many files, which are several times cheaper in memory.
SCRATCH = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None

# The one that sees Debian's h5py and mpi4py.
PYTHON = "/usr/bin/python3"


def unconfigured_source():
    """configure refuses a source tree that is itself configured, so that one is copied."""
    if not (SOURCE / "config.status").exists():
        return SOURCE
    copy = CACHE / "source"
    run(["make", "-C", BUILD, "distdir", f"distdir={copy}"])
    return copy


@functools.cache
def library_variant(name, *configure_options):
    """Builds the library alone in CACHE/name with these options, or brings it up to date."""
    folder = CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:  # against the other processes of the same run
        fcntl.flock(lock, fcntl.LOCK_EX)
        source = unconfigured_source()
        if not (folder / "Makefile").exists():
            run([source / "configure", *configure_options], cwd=folder, timeout=300)
        for target in "config.h", "interpose/libh5sluice.la":
            run(["make", f"-j{min(len(os.sched_getaffinity(0)), 8)}", target], cwd=folder, timeout=600)
    return folder / LIBRARY_IN_BUILD
