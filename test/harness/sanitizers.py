"""The library under a sanitizer. HDF5, MPI and the program stay as they are."""
import functools

from .builds import library_variant
from .jobs import run

CHECKS = {"asan": "address,undefined", "tsan": "thread"}

SANITIZER_OPTIONS = {
    # HDF5 and Open MPI leak at exit. leaks.py tells their leaks from ours.
    "ASAN_OPTIONS": "detect_leaks=0",
    # It cannot see how Open MPI's own threads synchronise.
    "TSAN_OPTIONS": "halt_on_error=1:ignore_noninstrumented_modules=1:detect_deadlocks=0:die_after_fork=0",
    # PMIx's other store needs a fixed address, which the sanitizer may have taken. This one suits one host.
    "PMIX_MCA_gds": "hash",
}


@functools.cache
def sanitized(name):
    """A list to preload: the sanitizer's runtime, then the library built for it."""
    flags = f"-O1 -g1 -fsanitize={CHECKS[name]} -fno-sanitize-recover=all"
    runtime = run(["gcc", f"-print-file-name=lib{name}.so"]).stdout.strip()
    return [runtime, library_variant(name, "CC=gcc", f"CFLAGS={flags}")]
