"""The main scenarios on uneven hosts, whose ranks share no memory, clock or TMPDIR."""
from pathlib import Path

import h5py
import numpy
import pytest

from harness import HDF5_VERSIONS, TESTS, assert_file_routed, assert_grids_routed, play

HERE = Path(__file__).parent
PLACEMENTS = [[2, 1], [1, 2, 1], [1, 3]]


def placements(turn):
    """One placement for each version. Tests take them in turns, so that each version meets them all."""
    pairs = zip(HDF5_VERSIONS, PLACEMENTS[turn:] + PLACEMENTS[:turn])
    return pytest.mark.parametrize("stack, hosts", pairs, ids=lambda value: repr(value).replace(", ", "+"))


def assert_clean(job, folder):
    assert not job.lines("error") and not job.lines("warning") and "HDF5-DIAG" not in job.stderr
    assert not list(folder.glob("*.h5sluice"))


@placements(0)
def test_common_layouts(stack, hosts, tmp_path):
    job = play(stack, sum(hosts), HERE / "layouts.c", tmp_path, hosts=hosts)
    assert_grids_routed(tmp_path, "whole", "shared", "partial", "edge", "appended", "one_writer")
    assert_clean(job, tmp_path)


@placements(1)
def test_writes_that_hdf5_alone_gets_wrong(stack, hosts, tmp_path):
    job = play(stack, sum(hosts), HERE / "wrong_in_hdf5_alone.c", tmp_path, hosts=hosts, report=True)
    job.assert_routed()
    assert_clean(job, tmp_path)


@placements(2)
def test_calls_with_writes_pending(stack, hosts, tmp_path):
    job = play(stack, sum(hosts), TESTS / "deferred/pending.c", tmp_path, hosts=hosts,
               settings={"DEFER": 1}, report=True)
    job.assert_routed(mode="deferred")
    assert {line["file"] for line in job.lines("error")} <= {"inspected.h5", "copied_by_one_rank.h5"}
    assert not list(tmp_path.glob("*.h5sluice"))


@placements(0)
def test_every_real_close_commits(stack, hosts, tmp_path):
    job = play(stack, sum(hosts), TESTS / "deferred/closings.c", tmp_path, hosts=hosts, settings={"DEFER": 1})
    assert_grids_routed(tmp_path)
    assert_clean(job, tmp_path)


@placements(1)
def test_compression_is_added_and_a_restart_placed_otherwise_goes_on(stack, hosts, tmp_path):
    for case, placement in ("start", hosts), ("restart", [1, 1]):
        job = stack.mpirun(sum(placement), stack.compile(HERE / "compress_cases.c"), case, "out.h5",
                           cwd=tmp_path, hosts=placement, settings={"COMPRESS": "shuffle+gzip:4"})
        assert_clean(job, tmp_path)
    assert_file_routed(tmp_path / "out.h5", "grid", "series")
    with h5py.File(tmp_path / "out.h5") as file:
        for name, shape in ("grid", (600, 1000)), ("series", (20, 1000)):
            assert file[name].compression == "gzip" and file[name].shuffle
            numpy.testing.assert_array_equal(file[name], numpy.arange(numpy.prod(shape)).reshape(shape))
