"""What h5sluice costs: in memory, and in the calls that it only forwards."""
from .bench import MAIN_ARRAYS, Bench, Lines, Table

MIB = 1 << 20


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
    Table(["Growth of peak memory, split chunks", "HDF5 alone, MiB", "`BUFFER=32M`, MiB"],
          {"memory": measure_memory}),
    Table(["Forwarded call", "Direct, ns", "Added, ns"], {"forwarded": measure_forwarded}),
]
