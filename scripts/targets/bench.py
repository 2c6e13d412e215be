"""Builds and runs h5sluice-bench, and says what a table is."""
import argparse
import functools
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

SOURCE = Path(__file__).resolve().parents[2]
BENCH = "tools/bench/h5sluice-bench"
LIBRARY = "interpose/.libs/libh5sluice.so"
DATA = Path("/usr/share/ferret-vis/data")
PYTHON = "/usr/bin/python3"
JOB_SECONDS = 300

Json = dict[str, Any]
Words = tuple[str, ...]
Lines = list[list[str]]


@dataclass(frozen=True)
class Array:
    """A variable of a classic netCDF file in DATA, or the kind of array that --derive makes of it."""
    classic: str
    dataset: str
    derived: str = ""


ARRAYS = {
    "Ocean temperature": Array("ocean_atlas_subset.nc", "TEMP"),
    "Eastward wind": Array("monthly_navy_winds.cdf", "UWND"),
    "Northward wind": Array("monthly_navy_winds.cdf", "VWND"),
    "Mean sea temperature": Array("levitus_climatology.cdf", "TEMP"),
    "Salinity": Array("levitus_climatology.cdf", "SALT"),
    "Fine topography": Array("etopo5.cdf", "ROSE"),
    "Coarse topography": Array("etopo20.cdf", "ROSE"),
    "Packed int16": Array("ocean_atlas_subset.nc", "TEMP", "packed"),
    "A solver's float64": Array("monthly_navy_winds.cdf", "UWND", "double"),
    "Rounded floats": Array("ocean_atlas_subset.nc", "TEMP", "rounded"),
    "int32 indices": Array("levitus_climatology.cdf", "TEMP", "indices"),
    "Mostly missing": Array("monthly_navy_winds.cdf", "VWND", "masked"),
}
MAIN_ARRAYS = list(ARRAYS.values())[:2]


class JobFailed(Exception):
    pass


def run(command: Sequence[object], cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(["timeout", "--kill-after=10", str(JOB_SECONDS), *words], cwd=cwd, env=env,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise JobFailed(f"{shlex.join(words)}\nended with status {done.returncode}\n{done.stderr[-3000:]}")
    return done.stdout


def build(folder: Path, *variables: str, targets: Words = ()) -> None:
    print(f"Building in {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    if not (SOURCE / "configure").exists():
        run(["autoreconf", "--install"], cwd=SOURCE)
    if not (folder / "Makefile").exists():
        run([SOURCE / "configure", "--with-isal", "--with-zstd", *variables], cwd=folder)
    for target in targets or ("all",):
        run(["make", f"-j{len(os.sched_getaffinity(0))}", target], cwd=folder)


class Bench:
    """h5sluice-bench, linked with one HDF5. The library is always the one built against Debian's."""

    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.program = options.build / BENCH
        self.launcher = options.build / "tools" / "h5sluice"
        self.mpirun: str | Path = "mpirun.openmpi"
        self.versions = ""
        build(options.build)
        if prefix := options.hdf5:
            folder = options.build / f"bench-{prefix.name}"
            include, lib = f"-I{prefix}/include", f"-L{prefix}/lib -Wl,-rpath,{prefix}/lib"
            build(folder, f"MPI_CFLAGS={include}", f"MPI_LIBS={lib} -lmpi", f"HDF5_CFLAGS={include}",
                  f"HDF5_LIBS={lib} -lhdf5", targets=("config.h", BENCH))
            self.program, self.mpirun = folder / BENCH, prefix / "bin" / "mpirun"

        plugin = next(path for path in run(["dpkg-query", "--listfiles", "hdf5-filter-plugin"]).split()
                      if path.endswith("libh5lz4.so"))
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("H5SLUICE_", "LD_PRELOAD"))}
        self.environment["HDF5_PLUGIN_PATH"] = str(Path(plugin).parent)

    def input(self, array: Array) -> Words:
        """The benchmark's words for an array."""
        converted = self.work / Path(array.classic).with_suffix(".nc")
        if not converted.exists():
            run(["nccopy", "-k", "nc4", DATA / array.classic, converted])
        return *([f"--derive={array.derived}"] if array.derived else []), str(converted), array.dataset

    @functools.cached_property
    def debian(self) -> "Bench":
        """The benchmark that is linked with Debian's HDF5."""
        options = argparse.Namespace(**vars(self.options) | {"hdf5": None})
        return Bench(options, self.work) if self.options.hdf5 else self

    @functools.cache
    def run(self, *words: str, ranks: int = 2, settings: Words = ()) -> Json:
        """Later options override earlier ones, so `words` may change the iterations and the writers."""
        print("Measuring", *settings, *(Path(word).name for word in words), file=sys.stderr)
        binding = "core" if ranks > 1 else "none"
        output = run([self.mpirun, "--allow-run-as-root", "--bind-to", binding, "--mca", "pml", "ob1",
                      "--mca", "btl", "self,vader", "-np", ranks, "env", *(f"H5SLUICE_{s}" for s in settings),
                      self.program, f"--library={self.options.build / LIBRARY}", f"--directory={self.work}",
                      f"--iterations={self.options.iterations}", "--only=hdf5,h5sluice", "--json=-", *words],
                     env=self.environment)
        results: Json = json.loads(output)
        self.versions = f"HDF5 {results['hdf5_version']}, {results['mpi_version']}"
        return results

    def one(self, *words: str, ranks: int = 2, settings: Words = ()) -> Json:
        """The comparison of a run that has one pattern."""
        comparison: Json = self.run(*words, ranks=ranks, settings=settings)["patterns"][0]
        return comparison


@dataclass(frozen=True)
class Table:
    """Each of `parts` can be chosen by its name on the command line, and gives one or more lines of cells."""
    heading: Sequence[str]
    parts: dict[str, Callable[[Bench], Lines]]


def ratio(comparison: Json, key: str, writer: str = "h5sluice", baseline: str = "hdf5") -> float:
    return float(comparison[writer][key] / comparison[baseline][key])


def speedup(comparison: Json, writer: str = "h5sluice", baseline: str = "hdf5") -> float:
    return ratio(comparison, "average_mb_per_s", writer, baseline)
