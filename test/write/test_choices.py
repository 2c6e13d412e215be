"""The log tells who owned each chunk and why, which I/O strategy ran, and why a write was forwarded."""
from collections import Counter
from pathlib import Path

import pytest

from harness import HDF5_VERSIONS, play

HERE = Path(__file__).parent


@pytest.fixture(scope="module", params=HDF5_VERSIONS, ids=repr)
def job(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("choices")
    return play(request.param, 4, HERE / "choices.c", folder, settings={"DEBUG": "route,owner,io"})


def owners(job, name):
    lines = job.lines("owner", dataset=f"/{name}")
    assert len({line["chunk"] for line in lines}) == len(lines)
    assert all(line.rank == int(line["owner"]) for line in lines)
    return Counter((line.rank, line["why"]) for line in lines)


def test_balanced_gives_idle_ranks_an_equal_share(job):
    assert owners(job, "balanced_one_writer") == {
        (0, "balance"): 4, (1, "only-writer"): 4, (2, "balance"): 4, (3, "balance"): 4}


def test_balanced_moves_nothing_that_is_even_already(job):
    assert owners(job, "balanced_already") == {(rank, "only-writer"): 4 for rank in range(4)}


def test_writer_keeps_each_chunk_with_most_of_its_bytes(job):
    assert owners(job, "writer_one_writer") == {(1, "only-writer"): 16}
    assert owners(job, "writer_most_bytes") == {(2, "most-bytes"): 4}


def test_whole_deferred_chunks_are_filtered_by_their_writer(job):
    assert owners(job, "deferred_whole_chunks") == {(rank, "prefiltered"): 4 for rank in range(4)}


def test_the_settings_of_rank_0_hold(job):
    assert owners(job, "settings_of_rank_0") == {(1, "only-writer"): 16}


def test_a_small_buffer_takes_one_chunk_a_round(job):
    lines = job.lines("owner", dataset="/rounds")
    assert len({(line.rank, line["round"]) for line in lines}) == len(lines) == 16


@pytest.mark.parametrize("name, strategy, why", [
    ("at_threshold", "linked-chunk", "threshold"),
    ("below_threshold", "multi-chunk", "threshold"),
    ("list_asks_for_linked", "linked-chunk", "transfer-list"),
    ("list_asks_for_multi", "multi-chunk", "transfer-list"),
    ("list_has_threshold", "multi-chunk", "transfer-list"),
])
def test_io_strategy(job, name, strategy, why):
    lines = job.lines("io", dataset=f"/{name}")
    assert {(line["strategy"], line["why"]) for line in lines} == {(strategy, why)}


@pytest.mark.parametrize("name, reason", [
    ("unfiltered", "unfiltered"),
    ("mixed_multi_unfiltered", "unfiltered"),
    ("contiguous", "not-chunked"),
    ("below_min_bytes", "below-min-bytes"),
    ("disabled", "disabled"),
    ("serial_driver", "not-mpio"),
])
def test_forwarded_with_the_reason(job, name, reason):
    lines = job.lines("route", dataset=f"/{name}")
    assert {(line["action"], line.get("reason")) for line in lines} == {("forwarded", reason)}


@pytest.mark.parametrize("stack", [stack for stack in HDF5_VERSIONS if stack.version >= (1, 12)], ids=repr)
def test_other_vol_connectors_are_forwarded(stack, tmp_path):
    job = play(stack, 2, HERE / "choices.c", tmp_path, "other_connector", settings={"DEBUG": "route"})
    assert {line["action"] for line in job.lines("route", dataset="/other_connector")} == {"forwarded"}


def test_routed_beside_the_forwarded(job):
    job.assert_routed("/at_min_bytes", "/unlimited_is_large", "/mixed_multi", "/account_of_reads",
                      mode="collective")
