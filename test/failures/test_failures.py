"""A failure on one rank is one on all, with its cause, one error line, no hang and the old values kept."""
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import DEBIAN, HDF5_1_14, HDF5_2, assert_grids_routed, play

HERE = Path(__file__).parent
BAD_ARGUMENTS = ["no_buffer", "not_a_type", "no_conversion", "not_a_space", "counts_differ",
                 "beyond_the_extent", "stale_dataspace", "unlimited_selection", "wrong_dimensions"]


def assert_one_line_for_each_failure(job):
    failures = Counter(re.findall(r"^failed in (\S+)$", job.stdout, re.MULTILINE))
    lines = [line for line in job.lines("error") if "they are kept" not in line.text]
    assert failures and Counter(line["file"] for line in lines) == failures
    assert all(line["cause"] and int(line["rank"]) == line.rank for line in lines)


@pytest.mark.parametrize("ranks", [1, 3])
def test_bad_argument_on_one_rank(any_stack, ranks, tmp_path):
    job = play(any_stack, ranks, HERE / "bad_arguments.c", tmp_path, *BAD_ARGUMENTS)
    assert_one_line_for_each_failure(job)
    blamed = [(line["dataset"], line.rank) for line in job.lines("error")]
    assert blamed == [(f"/{name}", ranks - 1) for name in BAD_ARGUMENTS]


def test_failing_filter_corrupt_chunk_and_size_limit(any_stack, tmp_path):
    late = ["no_room_for_late_fill"] if any_stack.version >= (1, 14) else []
    job = play(any_stack, 2, HERE / "unstorable_chunks.c", tmp_path, "failing_filter", "corrupt_old_chunk",
               "stored_size_overflows_the_index", "file_size_limit", "no_room_for_early_fill", *late,
               report=True)
    job.assert_routed()
    assert_one_line_for_each_failure(job)


def test_ranks_that_name_different_datasets(stack, tmp_path):
    lists = ["different_lists"] if stack.version >= (1, 14) else []
    job = play(stack, 3, HERE / "mismatched_datasets.c", tmp_path, "different_datasets",
               "routed_and_forwarded", "different_forwarded_datasets", "different_files", "not_a_dataset",
               *lists, report=True)
    job.assert_routed("/different_datasets", "/routed_and_forwarded", "/different_files")
    assert_one_line_for_each_failure(job)


def test_mixed_writes_with_no_log(stack, tmp_path):
    """With nothing to record, forwarded writes take shorter ways."""
    job = play(stack, 2, HERE / "mismatched_datasets.c", tmp_path, "routed_and_forwarded",
               "mixed_after_reopening", "mixed_after_copying", "different_forwarded_datasets")
    assert_one_line_for_each_failure(job)


def test_forwarded_writes_fail_with_the_errors_of_hdf5(stack, tmp_path):
    job = play(stack, 2, HERE / "refused_by_hdf5.c", tmp_path, "read_only", "variable_length",
               settings={"DEBUG": "route"})
    for reason in "read-only", "variable-length":
        assert len(job.lines("route", action="forwarded", reason=reason)) == 2
    assert not job.lines("error")


def sweep(stack, folder, *names, **settings):
    faults = stack.compile("faults.c", flags=["-D_GNU_SOURCE", "-shared", "-fPIC"])
    return play(stack, 2, HERE / "each_call_fails_in_turn.c", folder, *names, flags=[faults],
                settings=settings, timeout=300)


def assert_the_victim_is_blamed(job):
    for line in job.lines("error"):
        assert line["file"].split("-")[1] == line["rank"], line.text


@pytest.mark.parametrize("stack, name, threads", [
    (DEBIAN, "memory", 1),
    (HDF5_2, "memory", 3),
    (HDF5_1_14, "memory_in_rounds", 1),
    (DEBIAN, "memory_for_points", 1),
    (HDF5_1_14, "memory_at_shrink", 1),
    (HDF5_1_14, "memory_at_deferred_write", 1),
    (DEBIAN, "memory_at_deferred_read", 1),
    (HDF5_2, "memory_at_flush", 1),
], ids=repr)
def test_each_allocation_fails_in_turn(stack, name, threads, tmp_path):
    job = sweep(stack, tmp_path, name, THREADS=threads)
    assert_grids_routed(tmp_path)
    assert_one_line_for_each_failure(job)
    assert_the_victim_is_blamed(job)


@pytest.mark.parametrize("defer", [0, 1])
def test_each_allocation_at_open_fails_in_turn(defer, tmp_path):
    """The program checks that the ranks agree, and play() that the files are right."""
    sweep(DEBIAN, tmp_path, "memory_at_open", DEFER=defer)
    assert len(list(tmp_path.glob("memory_at_open-*.h5"))) > 2


def test_full_disk(stack, tmp_path):
    job = sweep(stack, tmp_path, "full_disk", "full_disk_in_rounds", "full_disk_at_deferred_write",
                "full_disk_at_flush", "full_disk_at_close")
    assert_grids_routed(tmp_path)
    assert_one_line_for_each_failure(job)

    # Only a failed close leaves writes pending, and each rank that had some says so.
    losses = [(line["file"], line.rank) for line in job.lines("error") if "they are kept" in line.text]
    assert sorted(losses) == [("full_disk_at_close-0-0.h5", 0), ("full_disk_at_close-0-0.h5", 1)]


@pytest.mark.parametrize("threshold", [0, 1000], ids=["linked-chunk", "multi-chunk"])
def test_each_read_and_write_fails_or_falls_short_in_turn(any_stack, threshold, tmp_path):
    job = sweep(any_stack, tmp_path, "read_error", "short_read", "write_error", "short_write",
                LINK_THRESHOLD=threshold)
    assert_grids_routed(tmp_path)
    assert_one_line_for_each_failure(job)
    assert_the_victim_is_blamed(job)
