"""What the deflate encoder gains on one thread, through h5py: on everyday data, and on the NOAA fields."""
import functools
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Iterable

from .bench import ARRAYS, PYTHON, Bench, Lines, Table, run

KIB = 1 << 10
MIB = 1 << 20
CHUNKS = {"8 KiB": 8 * KIB, "64 KiB": 64 * KIB, "1 MiB": MIB}
FIELD_BYTES = 4 * MIB

# A .npy file, the level, whether to shuffle, and the bytes of a chunk.
Case = tuple[str, int, bool, int]


@dataclass(frozen=True)
class Result:
    case: Case
    speedup: float
    size: float
    too_large: bool


def compare(bench: Bench, cases: list[Case]) -> list[Result]:
    """HDF5 alone comes second, and reads back what h5sluice wrote."""
    print(f"Measuring {len(cases)} cases through h5py", file=sys.stderr)
    write = PYTHON, Path(__file__).with_name("write_arrays.py"), "plan.json"
    with tempfile.TemporaryDirectory(dir=bench.work) as name:
        folder = Path(name)
        (folder / "plan.json").write_text(json.dumps(cases))
        ours = run([bench.launcher, "--serial", "--", *write, "ours"], folder,
                   bench.environment | {"H5SLUICE_THREADS": "1"})
        alone = run([*write, "alone", "ours"], folder, bench.environment)
    return [Result(case, zlib_seconds / seconds, size / zlib_size, size > 1.03 * zlib_size + raw_size / 1000)
            for case, (seconds, size, raw_size), (zlib_seconds, zlib_size, _)
            in zip(cases, json.loads(ours), json.loads(alone))]


def line(title: str, some: Iterable[Result]) -> list[str]:
    results = list(some)
    return [title, str(len(results)), f"{geometric_mean(each.speedup for each in results):.1f}×",
            str(sum(each.speedup < 0.9 for each in results)),
            f"{geometric_mean(each.size for each in results):.3f}",
            str(sum(each.too_large for each in results))]


@functools.cache
def kinds(bench: Bench) -> list[tuple[str, int]]:
    """Each one's file, and the bytes of its elements."""
    import numpy  # which may only just have been installed

    from . import everyday
    if bench.options.kinds:
        paths = sorted(bench.options.kinds.glob("*.npy"))
    else:
        paths = []
        for name, array in everyday.arrays():
            paths.append(bench.work / f"{name}.npy")
            numpy.save(paths[-1], array)
    return [(str(path), numpy.load(path, mmap_mode="r").itemsize) for path in paths]


def compare_kinds(bench: Bench, levels: list[int]) -> list[Result]:
    """Shuffle does nothing to elements of one byte."""
    results = compare(bench, [(path, level, shuffle, chunk_bytes) for path, element_bytes in kinds(bench)
                              for level in levels for shuffle in {False, element_bytes > 1}
                              for chunk_bytes in CHUNKS.values()])
    for each in results:
        if each.too_large or each.speedup < 0.9:
            print(Path(each.case[0]).stem, *each.case[1:], f"{each.speedup:.2f}× {each.size:.3f}",
                  file=sys.stderr)
    return results


def measure_kinds(bench: Bench) -> Lines:
    levels = [1, 4, 6]
    results = compare_kinds(bench, levels)
    return [[f"**{cell}**" for cell in line("Everyday data at levels 1, 4 and 6", results)],
            *(line(f"Level {level}", (each for each in results if each.case[1] == level))
              for level in levels),
            *(line(f"Chunks of {name}", (each for each in results if each.case[3] == chunk_bytes))
              for name, chunk_bytes in CHUNKS.items())]


def measure_kinds_at_9(bench: Bench) -> Lines:
    return [line("Everyday data at level 9", compare_kinds(bench, [9]))]


@functools.cache
def fields(bench: Bench) -> list[str]:
    """The middle of each real array."""
    import h5py
    import numpy

    paths = []
    for name, array in ARRAYS.items():
        if not array.derived:
            path, dataset = bench.input(array)
            values = h5py.File(path)[dataset][...].ravel()
            margin = max(len(values) - FIELD_BYTES // values.itemsize, 0) // 2
            paths.append(str(bench.work / f"{name}.npy"))
            numpy.save(paths[-1], values[margin:len(values) - margin])
    return paths


@dataclass(frozen=True)
class Fields:
    level: int
    shuffle: bool
    chunk: str

    def __call__(self, bench: Bench) -> Lines:
        cases = [(path, self.level, self.shuffle, CHUNKS[self.chunk]) for path in fields(bench)]
        shuffle = "with" if self.shuffle else "without"
        return [line(f"NOAA fields {shuffle} shuffle, {self.chunk}, level {self.level}",
                     compare(bench, cases))]


TABLES = [
    Table(["One thread", "Cases", "Speed", "Below 0.9×", "Size", "Over the bound"], {
        "kinds": measure_kinds,
        "kinds-9": measure_kinds_at_9,
        "fields-1": Fields(1, False, "64 KiB"),
        "fields-4": Fields(4, False, "64 KiB"),
        "fields-9": Fields(9, True, "1 MiB"),
    }),
]
