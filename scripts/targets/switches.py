"""What SERIAL and READS gain: in the benchmark, and in the tools that people use."""
import time
from dataclasses import dataclass
from statistics import median

from .bench import MAIN_ARRAYS, PYTHON, Bench, Lines, Table, run
from .writes import HEADING, Work

# The array, repeated to 100 MB.
ENLARGE = """
import sys, h5py, netCDF4, numpy
values = h5py.File(sys.argv[1])[sys.argv[2]][...]
values = numpy.resize(values, (100_000_000 // values[0].nbytes, *values.shape[1:]))
with netCDF4.Dataset("large.nc", "w") as out:
    axes = [out.createDimension(*axis) for axis in zip(("time", "depth", "lat", "lon"), values.shape)]
    time = out.createVariable("time", "f8", "time")  # without which CDO skips a variable of four axes
    time.units, time[:] = "days since 2000-01-01", range(len(values))
    out.createVariable("v", "f4", axes, chunksizes=(1, *values.shape[1:]))[...] = values
"""
WRITE = """
import h5py
d = h5py.File("large.nc")["v"]
with h5py.File("out.nc", "w") as out:
    out.create_dataset("v", data=d[...], chunks=d.chunks, shuffle=True, compression="gzip")
"""
CDO_COPY = "copy", "large.nc", "out.nc"


@dataclass(frozen=True)
class Tool:
    title: str
    command: tuple[str, ...]

    def __call__(self, bench: Bench) -> Lines:
        out, kept = bench.work / "out.nc", bench.work / "alone.nc"

        def seconds(*launcher: object) -> float:
            out.unlink(missing_ok=True)
            start = time.monotonic()
            run([*launcher, *self.command], cwd=bench.work, env=bench.environment)
            return time.monotonic() - start

        def speedup() -> float:
            alone = seconds()
            out.replace(kept)
            return alone / seconds(bench.launcher, "--serial", "--")

        if not (bench.work / "large.nc").exists():
            run([PYTHON, "-c", ENLARGE, *bench.input(MAIN_ARRAYS[0])], cwd=bench.work)
        figure = median(speedup() for _ in range(bench.options.iterations))
        run(["h5diff", kept, out, "/v"])
        size = out.stat().st_size / kept.stat().st_size
        return [[self.title, "HDF5 alone", f"{figure:.2f}×", f"{size:.3f}"]]


def reading(title: str, pattern: str) -> Work:
    return Work(title, (f"--pattern=read-{pattern}",))


TABLES = [
    Table(["Under `SERIAL`", *HEADING[1:]], {
        "nccopy": Tool("`nccopy -d4 -s`", ("nccopy", "-d4", "-s", "large.nc", "out.nc")),
        "h5repack": Tool("`h5repack -f SHUF -f GZIP=4`",
                         ("h5repack", "-f", "SHUF", "-f", "GZIP=4", "large.nc", "out.nc")),
        "cdo": Tool("`cdo -f nc4 -z zip copy`", ("cdo", "-f", "nc4", "-z", "zip", *CDO_COPY)),
        "cdo-4": Tool("`cdo -f nc4 -z zip_4 copy`", ("cdo", "-f", "nc4", "-z", "zip_4", *CDO_COPY)),
        "h5py": Tool("h5py, one `create_dataset`", (PYTHON, "-c", WRITE)),
        "serial": Work("Whole chunks in one call", ("--serial", "--pattern=whole"), ranks=1),
        "serial-rows": Work("Row by row, into chunks of 256 rows",
                            ("--serial", "--pattern=tiny", "--shape=4096x1024", "--chunk=256x1024"), ranks=1),
    }),
    Table(["Under `READS`", *HEADING[1:]], {
        "read-whole": reading("Each rank reads whole chunks", "whole"),
        "read-split": reading("Every chunk is split between the ranks", "split"),
        "read-all": reading("Every rank reads everything", "all"),
        "read-bands": reading("Independent bands of 24 rows through 12 chunks", "bands"),
        "read-serial": Work("One process with two cores, under `SERIAL`",
                            ("--serial", "--pattern=read-whole"), ranks=1),
        "read-in-order": reading("Single elements, in order", "in-order"),
        "read-at-random": reading("Single elements, at random", "at-random"),
    }),
]
