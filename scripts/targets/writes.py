"""The speed of writes, by kind of work and by pattern."""
from dataclasses import dataclass
from statistics import geometric_mean

from .bench import MAIN_ARRAYS, Bench, Json, Lines, Table, Words, ratio, speedup

BASELINES = {"hdf5": "HDF5 alone", "isal": "HDF5 + ISA-L", "one-thread": "One thread",
             "uncompressed": "Uncompressed"}
HEADING = ["Work", "Against", "Speed", "File size"]


def line(title: str, baseline: str, figure: float, runs: list[Json]) -> list[str]:
    sizes = [ratio(each, "file_bytes") for each in runs if each["hdf5"]]
    return [title, BASELINES[baseline], f"{figure:.2f}×", f"{max(sizes):.3f}" if sizes else ""]


@dataclass(frozen=True)
class Work:
    title: str
    options: Words
    baseline: str = "hdf5"
    ranks: int = 2
    repeats: int = 1  # times the usual iterations, where those are short
    settings: Words = ()
    on_debian: bool = False

    def __call__(self, bench: Bench) -> Lines:
        bench = bench.debian if self.on_debian else bench
        runs = [bench.one(*self.options, f"--only={self.baseline},h5sluice",
                          f"--iterations={self.repeats * bench.options.iterations}", *bench.input(array),
                          ranks=self.ranks, settings=self.settings) for array in MAIN_ARRAYS]
        figure = geometric_mean(speedup(each, baseline=self.baseline) for each in runs)
        return [line(self.title, self.baseline, figure, runs)]


def on_two_threads(title: str, chunk: str) -> Work:
    return Work(title, ("--pattern=whole", "--size=48M", f"--chunk={chunk}"), "one-thread", ranks=1,
                repeats=2, settings=("THREADS=2",))


def measure_background(bench: Bench) -> Lines:
    run = bench.one("--pattern=compute", "--only=h5sluice,uncompressed", *bench.input(MAIN_ARRAYS[0]),
                    ranks=1, settings=("THREADS=2",))
    return [line("`BACKGROUND=1`: inside HDF5, 8 MB after each 80 ms of work", "uncompressed",
                 speedup(run, baseline="uncompressed"), [run])]


@dataclass(frozen=True)
class Pattern:
    title: str
    options: Words
    settings: Words = ()

    def __call__(self, bench: Bench) -> Lines:
        run = bench.one(*self.options, *bench.input(MAIN_ARRAYS[0]), settings=self.settings)
        if not run["hdf5"]:
            return [[self.title, "lacks the filter"]]
        rates = (run[writer]["average_mb_per_s"] for writer in ("hdf5", "h5sluice"))
        return [[self.title, *(f"{rate:.{int(rate < 10)}f}" for rate in rates), f"{speedup(run):.2f}×",
                 f"{ratio(run, 'file_bytes'):.3f}", f"{ratio(run, 'read_seconds'):.2f}"]]


HISTORY = "--pattern=history", "--shape=2x180x360"

TABLES = [
    Table(HEADING, {
        "small-chunks": Work("4 KiB chunks", ("--pattern=whole", "--chunk=4K", "--size=24M")),
        "history": Work("History file: 120 variables, records of 180 × 360", HISTORY),
        "small-records": Work("History file: 300 variables, records of 2 × 360",
                              ("--pattern=history", "--variables=300", "--shape=10x2x360")),
        "netcdf": Work("netCDF-4 history file, on Debian's HDF5",
                       (*HISTORY, "--netcdf=libnetcdf_mpi.so.19"), on_debian=True),
        "reopen": Work("Reopen, append one record, close", ("--pattern=reopen",), repeats=2),
        "threads": on_two_threads("One rank with a spare core", "1M"),
        "large-chunks": on_two_threads("The same in chunks of 16 MiB", "16M"),
        "one-chunk": on_two_threads("The same in one chunk of 48 MiB", "48M"),
        "background": measure_background,
    }),
    Table(["Pattern", "HDF5 alone, MB/s", "h5sluice, MB/s", "Speed-up", "File size", "Read time"], {
        "split": Pattern("Every chunk is split between the ranks", ("--pattern=split",)),
        "one-rank": Pattern("One rank holds all the data", ("--pattern=one-rank",)),
        "zlib": Pattern("One rank holds all, `DEFLATE=zlib`, 16 MiB", ("--pattern=one-rank", "--size=16M"),
                        ("DEFLATE=zlib",)),
        "lz4": Pattern("Shuffle + LZ4, 200 MB", ("--pattern=whole", "--filters=shuffle+lz4", "--size=191M")),
        "no-shuffle": Pattern("gzip 4 without shuffle, 24 MiB",
                              ("--pattern=whole", "--filters=gzip:4", "--size=24M")),
        "tiny": Pattern("2,048 writes of 1 KiB a rank", ("--pattern=tiny",)),
        "points": Pattern("Point selections", ("--pattern=points",)),
        "append": Pattern("Appending 32 steps of 252 × 252, `DEFER=1`",
                          ("--pattern=append", "--shape=32x252x252")),
        "independent": Pattern("Independent writes, `DEFER=1`", ("--pattern=independent",)),
    }),
]
