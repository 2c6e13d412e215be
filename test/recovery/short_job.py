"""Runs short_job.c, alone or under watcher.c, and h5sluice-recover on what it leaves."""
import copy
import functools
import os
import shutil
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest

from harness import BUILD, DEBIAN, run
from harness.stacks import MPI_ENVIRONMENT

HERE = Path(__file__).parent
RECOVER = BUILD / "tools" / "recover" / "h5sluice-recover"
MODES = {"defer": {"DEFER": 1}, "compress": {"COMPRESS": "shuffle+gzip:1", "COMPRESS_MIN_BYTES": 1}}

# Without it, a process that mpirun has not started starts a daemon.
ALONE = MPI_ENVIRONMENT | {"OMPI_MCA_ess_singleton_isolated": 1}

Call = namedtuple("Call", "name file disk_bytes")


def preloadable(source):
    return DEBIAN.compile(HERE / source, flags=["-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,--as-needed"])


def watcher():
    return preloadable("watcher.c")


def small_disk(folder, disk_bytes):
    """The words to put before a command, for it to find `folder` on a disk of that size."""
    return ["unshare", *["--map-root-user"] * (os.geteuid() != 0), "--mount", HERE / "on-small-disk",
            disk_bytes, folder]


@functools.cache
def small_disk_refusal():
    with tempfile.TemporaryDirectory() as folder:
        job = run([*small_disk(folder, 4096), "true"], check=False)
    return None if job.status == 0 else job.stderr.strip() or f"status {job.status}"


class Watch:
    """The variables for watcher.c, and what it has left beside the folder."""

    def __init__(self, folder, copies=False, kill_at=None):
        self.log, self.copies_folder = folder.with_suffix(".log"), folder.with_suffix(".copies")
        self.env = {"WATCHER_FOLDER": folder.resolve(), "WATCHER_LOG": self.log}
        if copies:
            self.copies_folder.mkdir()
            self.env["WATCHER_COPIES"] = self.copies_folder
        if kill_at is not None:
            self.env["WATCHER_KILL_AT"] = kill_at

    def calls(self):
        lines = map(str.split, self.log.read_text().splitlines())
        return [Call(name, file, int(disk_bytes)) for name, file, disk_bytes in lines]

    def copies(self):
        return [self.copies_folder / str(number) for number in range(len(self.calls()))]


class ShortJob:
    def __init__(self, story, mode, stack=DEBIAN, latest=False):
        self.stack, self.settings = stack, MODES[mode]
        self.words = story + ",filtered" * (mode == "defer") + ",latest" * latest
        self.program = stack.compile(HERE / "short_job.c")

    def on_small_disk(self, folder, disk_bytes):
        if small_disk_refusal():
            pytest.skip(f"a small disk needs a namespace with a tmpfs: {small_disk_refusal()}")
        job = copy.copy(self)
        job.stack = copy.copy(self.stack)
        job.stack.launcher = [*small_disk(folder, disk_bytes), *self.stack.launcher]
        return job

    def play(self, folder, action="play", watch=None, env=None, **options):
        folder.mkdir(exist_ok=True)
        preload = [self.stack.library, watcher()] if watch else True
        env = {"OMPI_MCA_odls_base_sigkill_timeout": 0} | (watch.env if watch else {}) | (env or {})
        return self.stack.mpirun(2, self.program, action, self.words, folder, preload=preload,
                                 settings=self.settings, env=env, **options)

    def abandon(self, folder):
        self.play(folder, "abandon", check=False)
        assert journals_of(folder)
        return folder

    def open(self, *folders, ranks=1, **options):
        """A writable parallel opening of each, with nothing set."""
        return self.stack.mpirun(ranks, self.program, "open", self.words, *folders, timeout=300, **options)

    def verdicts(self, *folders):
        """By HDF5 alone."""
        lines = run([self.program, "check", self.words, *folders]).stdout.splitlines()
        assert len(lines) == len(folders)
        return [line.rpartition(" ")[2] for line in lines]

    def assert_whole(self, *folders):
        verdicts = zip(folders, self.verdicts(*folders))
        faults = [f"{folder}: {verdict}" for folder, verdict in verdicts if verdict != "ok"]
        faults += [f"{folder}: journals are left" for folder in folders if journals_of(folder)]
        assert not faults, "\n".join(faults)


def recover(folder, watch=None, check=True):
    env = watch.env | {"LD_PRELOAD": watcher()} if watch else {}
    return run([RECOVER, folder / "out.h5"], env=ALONE | env, check=check)


def journals_of(folder, pattern="*"):
    return sorted(folder.glob(f"out.h5.h5sluice/*/{pattern}"))


def duplicate(folder, target):
    return Path(shutil.copytree(folder, target))
