"""Whole chunks of every array, written by h5sluice and by its rivals."""
from statistics import geometric_mean

from . import chart
from .bench import ARRAYS, Bench, Json, Lines, Table, ratio, speedup

# Each writer's heading, and the colour of its bars.
WRITERS = {"h5sluice": ("h5sluice", "#0969da"), "isal": ("HDF5 + ISA-L", "#bc4c00"),
           "libdeflate": ("HDF5 + libdeflate", "#fb8f44")}
MEAN = "Geometric mean"


def compare_all(bench: Bench) -> dict[str, Json]:
    return {name: bench.one("--pattern=whole", f"--only=hdf5,{','.join(WRITERS)}", *bench.input(array))
            for name, array in ARRAYS.items()}


def cells(runs: list[Json]) -> list[str]:
    def mean(key: str, writer: str, baseline: str = "hdf5") -> float:
        return geometric_mean(ratio(each, key, writer, baseline) for each in runs)

    return [*(f"{mean('average_mb_per_s', each):.1f}× ({mean('file_bytes', each):.3f})" for each in WRITERS),
            f"{mean('average_mb_per_s', 'h5sluice', 'isal'):.2f}×"]


def measure(bench: Bench) -> Lines:
    runs = compare_all(bench)
    if bench.options.chart:
        speedups = {name: [speedup(each, writer) for writer in WRITERS] for name, each in runs.items()}
        means = [geometric_mean(column) for column in zip(*speedups.values())]
        drawing = chart.draw({MEAN: means} | speedups, list(WRITERS.values()), bench.versions)
        bench.options.chart.write_text(drawing)
    return [[f"**{cell}**" for cell in (MEAN, *cells(list(runs.values())))],
            *([name, *cells([each])] for name, each in runs.items())]


TABLES = [Table(["Array", *(heading for heading, _ in WRITERS.values()), "h5sluice over ISA-L"],
                {"arrays": measure})]
