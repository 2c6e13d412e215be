"""What h5sluice costs: in the size of files, in memory, and in the calls that it only forwards."""
from statistics import geometric_mean

from .bench import MAIN_ARRAYS, Bench, Lines, Table, ratio

FIELDS = ["noisy", "smooth", "sparse", "constant", "integer"]
LEVELS = [1, 3, 4, 6]
MIB = 1 << 20


def measure_sizes(bench: Bench) -> Lines:
    inputs = {array.dataset: bench.input(array) for array in MAIN_ARRAYS}
    lines = []
    for name, words in (inputs | {name: (f"--field={name}",) for name in FIELDS}).items():
        runs = [bench.one("--pattern=whole", "--size=8M", f"--filters=shuffle+gzip:{level}", "--no-warm-up",
                          "--iterations=1", *words) for level in LEVELS]
        reading = geometric_mean(ratio(each, "read_seconds") for each in runs)
        lines.append([name, *(f"{ratio(each, 'file_bytes'):.3f}" for each in runs), f"{reading:.2f}"])
    return lines


def measure_memory(bench: Bench) -> Lines:
    """Each figure has a job of its own, so that no writer finds memory that another has touched."""
    def growth_mib(writer: str, size: str) -> float:
        comparison = bench.one("--pattern=split", f"--size={size}", f"--only={writer}", "--iterations=1",
                               "--no-warm-up", *bench.input(MAIN_ARRAYS[0]), settings=("BUFFER=32M",))
        return float(comparison[writer]["memory_growth_bytes"] / MIB)

    return [[title, *(f"{growth_mib(writer, size):.0f}" for writer in ("hdf5", "h5sluice"))]
            for title, size in (("50 MB", "48M"), ("500 MB", "477M"))]


def measure_forwarded(bench: Bench) -> Lines:
    return [[call["call"], str(call["direct_ns"]), str(call["wrapped_ns"] - call["direct_ns"])]
            for call in bench.run("--forwarded-calls")["forwarded_calls"]]


TABLES = [
    Table(["File size over HDF5's", *(f"gzip {level}" for level in LEVELS), "Read time"],
          {"sizes": measure_sizes}),
    Table(["Growth of peak memory, split chunks", "HDF5 alone, MiB", "`BUFFER=32M`, MiB"],
          {"memory": measure_memory}),
    Table(["Forwarded call", "Direct, ns", "Added, ns"], {"forwarded": measure_forwarded}),
]
