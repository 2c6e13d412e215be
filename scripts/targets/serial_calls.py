"""What SERIAL gains for one process with two cores, by how it cuts 48 MB into calls."""
from dataclasses import dataclass
from statistics import geometric_mean, median

from .bench import MAIN_ARRAYS, PYTHON, Bench, Lines, Table, run

# Prints the seconds from the file's creation to its close. Alone, HDF5 gets a cache that fits.
WRITE = """
import os, sys, time, h5py, numpy
source, name, depth, rows, way = sys.argv[1:]
values = numpy.resize(h5py.File(source)[name][...], (48, 256, 1024))
depth, rows = int(depth), int(rows)
options = {"swmr": {"libver": "latest"}, "core": {"driver": "core"}}.get(way, {})
cache = {} if "LD_PRELOAD" in os.environ or depth == 1 else {"rdcc_nbytes": 32 << 20}
start = time.monotonic()
with h5py.File("out.h5", "w", **options, **cache) as out:
    d = out.create_dataset("v", values.shape, "f4", chunks=(depth, 256 // depth, 1024), shuffle=True,
                           compression=4)
    if way == "swmr":
        out.swmr_mode = True
    flat, space = values.reshape(-1, 1024), d.id.get_space()
    count = (max(rows // 256, 1), min(rows, 256), 1024)
    in_memory = h5py.h5s.create_simple(count)
    for row in range(0, len(flat), rows):
        space.select_hyperslab((row // 256, row % 256, 0), count)
        d.id.write(in_memory, space, flat[row:row + rows])
print(time.monotonic() - start)
assert (h5py.File("out.h5")["v"][...] == values).all()
"""


@dataclass(frozen=True)
class Calls:
    title: str
    rows: int
    depth: int = 1
    way: str = "plain"

    def __call__(self, bench: Bench) -> Lines:
        def seconds(array: tuple[str, ...], *launcher: object) -> float:
            return float(run([*launcher, PYTHON, "-c", WRITE, *array, self.depth, self.rows, self.way],
                             cwd=bench.work, env=bench.environment))

        def speedup(*array: str) -> float:
            return seconds(array) / seconds(array, bench.launcher, "--serial")

        figures = [median(speedup(*bench.input(array)) for _ in range(bench.options.iterations))
                   for array in MAIN_ARRAYS]
        return [[self.title, f"{geometric_mean(figures):.1f}×"]]


TABLES = [
    Table(["Calls under `SERIAL`", "Speed-up"], {
        "calls-whole": Calls("The whole array in one", 48 * 256),
        "calls-chunk": Calls("A 1 MiB chunk in each", 256),
        "calls-row": Calls("A row in each", 1),
        "calls-step": Calls("A step in each, into chunks 16 deep", 256, depth=16),
        "calls-swmr": Calls("A chunk in each, under SWMR", 256, way="swmr"),
        "calls-core": Calls("The same with the core driver", 256, way="core"),
    }),
]
