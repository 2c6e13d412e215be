"""Our HDF5 calls on a shared file's metadata are made by all ranks, and leave what HDF5's own write would."""
from pathlib import Path

from harness import DEBIAN, assert_grids_routed, play

PROGRAM = Path(__file__).with_name("metadata_cache.c")
FLAGS = ["-D_GNU_SOURCE", "-rdynamic"]


def test_caches_stay_alike(stack, tmp_path):
    assert play(stack, 3, PROGRAM, tmp_path, flags=FLAGS).stderr == ""
    assert_grids_routed(tmp_path, "one_rank_reads_back", "opened_by_reference", "synced_when_asked")


def test_every_rank_learns_the_name_of_a_dataset_opened_by_reference(tmp_path):
    job = play(DEBIAN, 2, PROGRAM, tmp_path, "opened_by_reference", flags=FLAGS, settings={"DEBUG": "route"})
    assert len(job.lines("route", dataset="/opened_by_reference", action="routed")) == 2
