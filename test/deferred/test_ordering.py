"""Deferred writes and reads keep the order that the program gave them, and never wait for long."""
from pathlib import Path

import h5py
import pytest

from harness import DEBIAN, HDF5_1_14, HDF5_2, PYTHON, assert_grids_routed, play

HERE = Path(__file__).parent
PATIENT = {"DEFER": 1, "WAIT": 60}
ORDERED = ["read_after_a_late_write", "collective_overwrite_of_a_late_write", "overwrites_after_barriers",
           "one_rank_has_an_unfiltered_dataset", "all_ranks_ask_where_a_chunk_is"]


@pytest.mark.parametrize("stack, hosts", [(DEBIAN, None), (HDF5_1_14, [2, 1]), (HDF5_2, [1, 1, 1])], ids=repr)
def test_the_programs_order_holds(stack, hosts, tmp_path):
    job = play(stack, 3, HERE / "ordering.c", tmp_path, *ORDERED, hosts=hosts, settings=PATIENT, report=True)
    job.assert_routed(*(f"/{name}" for name in ORDERED), mode="deferred")
    assert job.stderr == ""


def test_a_rank_that_reads_alone_goes_on_with_one_warning(tmp_path):
    job = play(HDF5_1_14, 2, HERE / "ordering.c", tmp_path, "one_rank_reads_more_often", settings=PATIENT)
    assert_grids_routed(tmp_path)
    [warning] = [line for line in job.lines("warning") if "collective read" in line.text]
    assert warning.rank == 0 and "H5SLUICE_WAIT" in warning.text


def test_only_writes_whose_order_matters_and_is_in_doubt_are_warned_of(tmp_path):
    job = play(HDF5_1_14, 2, HERE / "ordering.c", tmp_path, "doubtful_and_different", "doubtful_but_equal",
               "doubtful_but_apart", hosts=[1, 1], settings=PATIENT)
    [warning] = job.lines("warning")
    assert warning.text.startswith("doubtful_and_different.h5") and "H5Fflush" in warning.text


def test_ranks_that_create_different_datasets_all_get_an_error(tmp_path):
    job = DEBIAN.mpirun(2, PYTHON, HERE / "own_names.py", cwd=tmp_path, settings=PATIENT)
    assert job.stdout.count("True") == job.stdout.count("refused") == 4
    with h5py.File(tmp_path / "links.h5") as file:
        assert list(file["group/values"]) == list(range(100))


def test_journals_descriptors_and_queries_stay_bounded(tmp_path):
    job = play(HDF5_1_14, 2, HERE / "long_jobs.c", tmp_path, settings=PATIENT, report=True)
    job.assert_routed(mode="deferred")
