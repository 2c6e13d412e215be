"""h5sluice looks for no plugin that the program does not need, and says when it misleads a profiler."""
import shutil
from pathlib import Path

import pytest

from harness import DEBIAN, LIBRARY, assert_file_routed

HERE = Path(__file__).parent
MODULE = ["-shared", "-fPIC"]


def count_plugin_loads(folder, stack, *flags):
    shutil.copy(stack.compile(HERE / "noisy_plugin.c", flags=MODULE), folder / "libnoisy.so")
    job = stack.mpirun(1, stack.compile("field.c", flags=flags), "out.h5", cwd=folder,
                       env={"HDF5_PLUGIN_PATH": folder}, report=True)
    job.assert_routed("/field")
    return job.stdout.count("plugin opened")


def test_plugins_are_opened_only_for_a_filter_in_use(stack, tmp_path):
    assert count_plugin_loads(tmp_path, stack) == 0
    assert count_plugin_loads(tmp_path, stack, "-DFILTER=32004") > 0


def test_our_filter_is_there_when_hdf5_needs_it(stack, tmp_path):
    program = stack.compile(HERE / "lent_filter.c", "grid.c", "own_filters.c")
    job = stack.mpirun(1, program, cwd=tmp_path, env={"HDF5_PLUGIN_PATH": tmp_path / "none"}, report=True)
    job.assert_routed("/skeleton_filled_in_parallel")
    assert job.besides_serial_hint() == ""


@pytest.mark.parametrize("first", ["h5sluice", "profiler"])
def test_a_profiler_counts_right_or_is_warned_of(first, tmp_path):
    libraries = [LIBRARY, DEBIAN.compile(HERE / "profiler.c", flags=MODULE)]
    job = DEBIAN.mpirun(2, DEBIAN.compile("field.c"), "out.h5", cwd=tmp_path, settings={"DEBUG": "io"},
                        preload=libraries if first == "h5sluice" else libraries[::-1])
    assert_file_routed(tmp_path / "out.h5", "field")
    counted = sum(int(line.split()[2]) for line in job.stdout.splitlines())
    chunk_bytes = sum(int(line["bytes"]) for line in job.lines("io"))
    if first == "h5sluice":
        assert chunk_bytes < counted < 2 * chunk_bytes and not job.lines("warning")
    else:
        [warning] = job.lines("warning")
        assert "profiler" in warning.text and "libh5sluice.so first in LD_PRELOAD" in warning.text
