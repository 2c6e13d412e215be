"""Drives the differential test: a job under h5sluice, then a serial reference that checks what it left."""
import os
import re
import tempfile
from collections import Counter
from pathlib import Path

from harness import QUICK_OPENINGS, SCRATCH

FOLDER = Path(__file__).resolve().parent
MOST_RANKS = 7
MODES = ("default", "defer", "compress", "serial")

# Sequences bring these about on purpose. A wait that is not meant to run out is longer than a hang.
EXPECTED_WARNING = re.compile(
    r"h5sluice\[\d+\] warning: (\S+ has been recovered|\S+ not every rank came|the program asks where) .*\n")


class Failure(AssertionError):
    def __init__(self, text, seeds, all_compared):
        super().__init__(text)
        self.seeds = seeds  # those known to have failed
        self.all_compared = all_compared  # so the other seeds have passed


def program(stack):
    sources = sorted(FOLDER.glob("*.c"), key=lambda source: (source.stem != "differential", source))
    return stack.compile(*sources, "collectives.c", "own_filters.c",
                         flags=["-D_GNU_SOURCE", "-llz4", "-lzstd"])


def check(job, stack, layout, words):
    """Raises Failure, with the command that replays each failed seed, unless the job went well."""
    seeds = sorted(set(map(int, re.findall(r"^FAILED seed=(\d+)$", job.stderr, re.MULTILINE))))
    flags = "".join(f" --{word}" for word in words if word in ("kill", "alone", "reads"))
    flags += "".join(f" --mode {word}" for word in words if word in MODES)
    replays = "".join(f"\nreplay with: test/differential/run --stack {stack} {layout} --replay {seed}{flags}"
                      for seed in seeds)
    job.stderr = EXPECTED_WARNING.sub("", job.stderr)
    if job.status != 0 or job.lines("error") or job.lines("warning"):
        raise Failure(f"{job}{replays}", seeds, "reference" in job.command and "chunks=" in job.stdout)


def compare(stack, first_seed, count, *, ranks=MOST_RANKS, hosts=None, mode=None, kill=False, tell=False,
            alone=False, reads=False, keep=None, **options):
    """
    Plays `count` seeds and returns a Counter: the `writes` routed in MPI-IO files, the stored `chunks`
    compared, and the `own_serial_chunks` that show h5sluice's encoder in serial files.

    hosts: the ranks on each of several hosts, in place of `ranks`.
    mode: one of MODES for every seed, in place of the seed's choice.
    kill: the job is really killed in its first sequence, so `count` must be 1.
    tell: print each step.
    alone: leave h5sluice out, to learn whether a fault is HDF5's own. Only serial mode then compares values.
    reads: route the reads of every opening, and not of half.
    keep: a folder in which to leave the files.
    options: for the mpirun of the job under h5sluice.
    """
    options["env"] = QUICK_OPENINGS | options.get("env", {})
    if mode == "serial":
        ranks = min(ranks, len(os.sched_getaffinity(0)))  # each plays whole sequences
    words = ["tell"] * tell + ["kill"] * kill + ["alone"] * alone + ["reads"] * reads + [mode] * bool(mode)
    layout = f"--ranks {ranks}"
    if hosts:
        options["hosts"], ranks, layout = hosts, sum(hosts), "--hosts " + ",".join(map(str, hosts))
    if alone:
        options["preload"] = False
    figures = Counter()
    with tempfile.TemporaryDirectory(dir=SCRATCH, prefix="h5sluice-differential-") as scratch:
        folder = keep or scratch
        for role, extras in (("team", options | {"settings": {"DEBUG": None, "LOG": f"{folder}/route.%r"}}),
                             ("reference", {"preload": False})):
            job = stack.mpirun(ranks, program(stack), role, folder, first_seed, count, *words, check=False,
                               timeout=150 + count, **extras)
            if tell:
                print(f"=== {role}\n{job.stderr}")
            if kill and role == "team":
                assert job.status != 0 and "FAILED" not in job.stderr, job
                assert any("action=routed" in log.read_text() for log in Path(folder).glob("route.*"))
                check(stack.mpirun(1, program(stack), "recover", folder, first_seed, count, check=False),
                      stack, layout, words)
                continue
            check(job, stack, layout, words)
            if alone and mode != "serial":
                break
            figures.update({name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", job.stdout)})
    return figures
