"""Runs a command under a time limit, and reads h5sluice's lines from what it printed."""
import os
import re
import shlex
import subprocess
import time
from dataclasses import dataclass

LINE = re.compile(r"^h5sluice\[(\d+)\] (\w+): (.*)$", re.MULTILINE)
FIELD = re.compile(r'(?:^| )(\w+)=("(?:\\.|[^"\\])*"|\S*)')


class LogLine(dict):
    """The key=value words of a line. Values are text, quotes included; `cause` runs to the line's end."""

    def __init__(self, rank, category, text):
        head, has_cause, cause = text.partition(" cause=")
        super().__init__(FIELD.findall(head))
        if has_cause:
            self["cause"] = cause
        self.rank, self.category, self.text = int(rank), category, text


@dataclass
class Job:
    command: list
    status: int
    stdout: str
    stderr: str
    report: list | None = None  # the "files" of h5sluice's report, if it was asked for

    def lines(self, category=None, **fields):
        """The h5sluice lines on stderr that have this category and these values."""
        every = (LogLine(*match) for match in LINE.findall(self.stderr))
        return [line for line in every if category in (None, line.category)
                and all(line.get(key) == str(value) for key, value in fields.items())]

    def besides_serial_hint(self):
        """Stderr without the one line that names the switch for serial files."""
        return re.sub(r"^h5sluice.* is left to HDF5, .*--serial\)\n", "", self.stderr, 1, re.MULTILINE)

    def reported(self, path=None):
        """The report's figures for the datasets of this path, or all, in each file that was closed."""
        return [dataset for file in self.report for dataset in file["datasets"]
                if path in (None, dataset["path"])]

    def assert_routed(self, *datasets, mode=None):
        """
        There were writes to each dataset (to any, if none is named), and all were routed. The job needs
        report=True or DEBUG=route. Both change the path of a write a little, which stored.py avoids.
        """
        for name in datasets or [None]:
            if self.report is None:
                self.assert_logged_as_routed(name, mode)
            else:
                self.assert_reported_as_routed(name, mode)

    def assert_logged_as_routed(self, name, mode):
        writes = [line for line in self.lines("route")
                  if "action" in line and name in (None, line.get("dataset"))]
        assert writes, f"no write to {name or 'a dataset'} was logged; is report or DEBUG on?\n{self}"
        for line in writes:
            assert line["action"] == "routed" and mode in (None, line["mode"]), line.text

    def assert_reported_as_routed(self, name, mode):
        written = [each for each in self.reported(name) if each["routed_writes"] or each["forwarded_writes"]]
        assert written, f"no write to {name or 'a dataset'} was reported\n{self}"
        for dataset in written:
            routed, deferred = dataset["routed_writes"], dataset["deferred_writes"]
            assert dataset["forwarded_writes"] == 0, f"not all routed: {dataset}"
            assert deferred == {None: deferred, "collective": 0,
                                "deferred": routed}[mode], f"not {mode}: {dataset}"

    def __str__(self):
        return (f"$ {shlex.join(self.command)}\nstatus {self.status}\n"
                f"--- stdout\n{self.stdout[-6000:]}\n--- stderr\n{self.stderr[-6000:]}")


def clean_environment():
    """This process's environment, less whatever would change the outcome of a test."""
    unwanted = ("H5SLUICE_", "HDF5_", "LD_PRELOAD", "MAKEFLAGS", "MAKELEVEL", "MFLAGS")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}


def run(command, *, env=None, cwd=None, timeout=120, check=True):
    """`env` adds to the clean environment. A hang always fails the test; a bad status does with `check`."""
    command = [str(word) for word in command]
    added = {name: str(value) for name, value in (env or {}).items()}
    deadline = time.monotonic() + timeout
    done = subprocess.run(["timeout", "--kill-after=10", str(timeout), *command], cwd=cwd,
                          env=clean_environment() | added, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="backslashreplace")
    job = Job(command, done.returncode, done.stdout, done.stderr)
    # Not by the status: once timeout(1) has to kill, that looks like a failure which a test may expect.
    assert time.monotonic() < deadline, f"still running after {timeout} s\n{job}"
    assert job.status == 0 or not check, str(job)
    return job
