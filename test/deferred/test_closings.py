"""Calls that close, flush, copy or free something on the side, while writes are pending."""
from pathlib import Path

import pytest

from harness import HDF5_1_14, HDF5_2, play

HERE = Path(__file__).parent
DEFER = {"DEFER": 1}
COMPRESS = {"COMPRESS": "shuffle+gzip:4"}

CLOSED_ON_EITHER_SIDE = ["closed_on_either_side", "closed_on_either_side_under_collective_metadata",
                         "group_closed_on_either_side", "failed_deletion_leaves_nothing_open"]


def play_cleanly(stack, ranks, source, folder, *scenarios, **options):
    job = play(stack, ranks, HERE / source, folder, *scenarios, timeout=60, **options)
    assert not job.lines("error") and not job.lines("warning") and "HDF5-DIAG" not in job.stderr
    assert not list(folder.glob("*.h5sluice"))


@pytest.mark.parametrize("stack", [HDF5_1_14, HDF5_2], ids=repr)
@pytest.mark.parametrize("scenario", ["references_to_two_files_reclaimed",
                                      "sequence_of_references_reclaimed"])
def test_a_file_that_closes_with_a_reference_has_its_writes(stack, scenario, tmp_path):
    play_cleanly(stack, 2, "closings.c", tmp_path, scenario, settings=DEFER)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_image_has_every_write_or_is_refused(stack, ranks, tmp_path):
    job = play(stack, ranks, HERE / "implied_commits.c", tmp_path, "image", settings=DEFER, timeout=60)
    assert len(job.lines("error")) == ranks - 1


@pytest.mark.parametrize("scenario, ranks", [("reopened_handle_closed", 2), ("swmr_started", 2),
                                             ("filter_unregistered", 2), ("format_converted", 1)])
def test_calls_that_flush_or_convert_commit_first(stack, scenario, ranks, tmp_path):
    play_cleanly(stack, ranks, "implied_commits.c", tmp_path, scenario, settings=DEFER)


@pytest.mark.parametrize("options", [{"preload": False}, {"settings": DEFER}, {"settings": COMPRESS}],
                         ids=["hdf5-alone", "defer", "compress"])
def test_ranks_close_on_either_side_of_a_deletion(stack, options, tmp_path):
    play_cleanly(stack, 3, "deleted_while_open.c", tmp_path, *CLOSED_ON_EITHER_SIDE, **options)


def test_each_rank_has_other_objects_open_at_a_deletion(stack, tmp_path):
    play_cleanly(stack, 3, "deleted_while_open.c", tmp_path, "each_rank_keeps_another_member",
                 "member_outlives_its_group_on_one_rank", settings=DEFER)


def test_objects_deleted_while_open_on_several_hosts(stack, tmp_path):
    play_cleanly(stack, 3, "deleted_while_open.c", tmp_path, hosts=[2, 1], settings=DEFER)
