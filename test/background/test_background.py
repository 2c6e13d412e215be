"""H5SLUICE_BACKGROUND in files that are opened with MPI-IO."""
from pathlib import Path

import pytest

from harness import DEBIAN, HDF5_1_14, SANITIZER_OPTIONS, play, sanitized

PROGRAM = Path(__file__).with_name("background.c")
ON = {"BACKGROUND": 1, "THREADS": 2, "DEBUG": "route,filter,io"}
WORKING = "one_rank_reads_at_once", "a_part_goes_over_what_is_pending"


@pytest.mark.parametrize("ranks, hosts", [(1, None), (3, None), (3, [2, 1])], ids=str)
def test_the_program_sees_its_writes_as_finished(stack, tmp_path, ranks, hosts):
    job = play(stack, ranks, PROGRAM, tmp_path, *WORKING, settings=ON | {"BUFFER": "4M"}, hosts=hosts)
    job.assert_routed(mode="background")
    assert {line.rank for line in job.lines("io", strategy="background")} == set(range(ranks))
    assert not job.lines("warning") and not list(tmp_path.glob("*.h5sluice"))


def test_the_threads_do_not_race(tmp_path):
    play(HDF5_1_14, 2, PROGRAM, tmp_path, *WORKING, settings=ON | {"THREADS": 3}, preload=sanitized("tsan"),
         env=SANITIZER_OPTIONS).assert_routed(mode="background")


def test_without_a_spare_core_a_write_is_the_usual_one(tmp_path):
    job = play(DEBIAN, 2, PROGRAM, tmp_path, *WORKING, settings=ON | {"THREADS": 1})
    job.assert_routed(mode="collective")


def test_a_failure_reaches_every_rank(tmp_path):
    program = DEBIAN.compile(PROGRAM, "grid.c", "own_filters.c")
    job = DEBIAN.mpirun(2, program, "a_failure_reaches_every_rank", cwd=tmp_path, settings=ON)
    assert "File too large" in job.lines("error")[0]["cause"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_kill_loses_only_what_is_queued_and_recovery_says_so(ranks, tmp_path):
    program = DEBIAN.compile(PROGRAM, "grid.c", "own_filters.c")
    killed = DEBIAN.mpirun(ranks, program, "killed", cwd=tmp_path, settings=ON, check=False)
    killed.assert_routed(mode="background")
    assert killed.status != 0 and list(tmp_path.glob("killed.h5.h5sluice/*/*.promise"))
    restarted = play(DEBIAN, ranks, PROGRAM, tmp_path, "restarted")
    assert "lacks the last writes" in restarted.stderr and "has been recovered" in restarted.stderr
    assert (tmp_path / "killed.expected").exists() and not list(tmp_path.glob("*.h5sluice"))
