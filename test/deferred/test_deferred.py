"""The promises of H5SLUICE_DEFER."""
import re
from pathlib import Path

import h5py
import pytest

from harness import DEBIAN, HDF5_1_14, TESTS, assert_grids_routed, check_grids, play

HERE = Path(__file__).parent
DEFER = {"DEFER": 1}


def leftovers(folder):
    return sorted(path.name for path in folder.rglob("*h5sluice*"))


@pytest.mark.parametrize("ranks", [1, 2])
def test_every_real_close_commits(any_stack, ranks, tmp_path):
    """The writes are independent, so on several ranks they succeed only by being deferred."""
    job = play(any_stack, ranks, HERE / "closings.c", tmp_path, settings=DEFER, report=ranks == 1)
    assert_grids_routed(tmp_path)
    if ranks == 1:
        job.assert_routed(mode="deferred")
    assert not job.lines("error") and not job.lines("warning") and "HDF5-DIAG" not in job.stderr
    assert leftovers(tmp_path) == []


@pytest.mark.parametrize("ranks", [1, 3])
def test_calls_with_writes_pending(any_stack, ranks, tmp_path):
    job = play(any_stack, ranks, HERE / "pending.c", tmp_path, settings=DEFER | {"DEBUG": "filter"},
               report=True)
    job.assert_routed(mode="deferred")
    assert leftovers(tmp_path) == []
    assert {line["file"] for line in job.lines("error")} <= {"inspected.h5", "copied_by_one_rank.h5"}

    # Each chunk was filled by up to 16 calls on each rank, and filtered once.
    chunks = [line["chunk"] for line in job.lines("filter", dataset="/appended_into_deep_chunks")]
    assert len(chunks) == len(set(chunks)) == 9


@pytest.mark.parametrize("reads", [0, 1])
def test_pending_chunks_count_as_stored_in_a_read(stack, reads, tmp_path):
    program = stack.compile(HERE / "nothing_stored.c")
    job = stack.mpirun(2, program, cwd=tmp_path, settings=DEFER | {"READS": reads}, report=True)
    job.assert_routed(mode="deferred")
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["values"][8:12].tolist() == [1, 2, 3, 4]


def test_growth_within_chunks_makes_hdf5_filter_no_fill_values(stack, tmp_path):
    job = play(stack, 2, HERE / "growth.c", tmp_path, "a_row_at_a_time", settings=DEFER, report=True)
    job.assert_routed(mode="deferred")


@pytest.mark.parametrize("defer_again", [0, 1])
def test_a_restart_finds_all_that_a_killed_job_wrote(stack, defer_again, tmp_path):
    assert play(stack, 3, HERE / "journals.c", tmp_path, "killed", settings=DEFER, check=False).status != 0
    assert "killed.h5.h5sluice" in leftovers(tmp_path)
    job = play(stack, 2, HERE / "journals.c", tmp_path, "restarted", settings={"DEFER": defer_again},
               report=True)
    job.assert_routed("/killed")
    assert leftovers(tmp_path) == []


def test_journals_go_to_tmpdir_when_the_directory_is_not_writable(tmp_path):
    data, temporary = tmp_path / "data", tmp_path / "tmp"
    data.mkdir()
    temporary.mkdir()
    program = DEBIAN.compile(HERE / "journals.c", "grid.c", "own_filters.c")
    job = DEBIAN.mpirun(2, "env", f"TMPDIR={temporary}", program, "unwritable_directory", cwd=data,
                        settings=DEFER, report=True)
    job.assert_routed(mode="deferred")
    check_grids(DEBIAN, data)
    assert leftovers(data) == []
    assert [path for path in temporary.rglob("*") if not path.is_dir()] == []


def test_memory_does_not_grow_with_what_is_pending(tmp_path):
    """128 MiB a rank are pending. The allowance beyond BUFFER is for HDF5, MPI-IO and the codecs."""
    job = play(HDF5_1_14, 2, HERE / "journals.c", tmp_path, "much_pending", "many_files",
               settings=DEFER | {"BUFFER": "8M"}, report=True)
    job.assert_routed(mode="deferred")
    growth_kib = [int(kib) for kib in re.findall(r"grew (\d+) KiB", job.stdout)]
    assert len(growth_kib) == 4 and max(growth_kib) < (8 + 16) * 1024
    for path in tmp_path.iterdir():
        path.unlink()


def test_without_defer_an_independent_write_fails_and_names_the_setting(stack, tmp_path):
    job = play(stack, 3, TESTS / "failures/refused_by_hdf5.c", tmp_path, "independent",
               settings={"DEBUG": "route"})
    assert len(job.lines("route", action="forwarded", reason="independent")) == 2 * 3
    assert sorted(line.rank for line in job.lines("error")) == [0, 0, 1, 1, 2, 2]
    assert all("H5SLUICE_DEFER" in line["cause"] for line in job.lines("error"))


def test_without_defer_an_independent_write_works_on_one_rank(stack, tmp_path):
    job = play(stack, 1, TESTS / "failures/refused_by_hdf5.c", tmp_path, "independent",
               settings={"DEBUG": "route"})
    job.assert_routed()
    assert len(job.lines("route", mode="single-rank")) == 2
    assert "H5SLUICE_DEFER" not in job.stderr
