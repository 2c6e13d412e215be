"""The rarer reasons that the log gives for leaving a call to HDF5. test_choices.py has the usual ones."""
from pathlib import Path

import pytest

from harness import HDF5_2

RULES = """
no-pipeline              compress=none
filter-unavailable       compress=511
refused-by-hdf5          compress=szip
refused-on-another-rank  compress=300
"""
COMPRESS = {"COMPRESS": "gzip", "COMPRESS_MIN_BYTES": 100, "MIN_BYTES": 1000, "RULES": "rules"}


def run(folder, scenario, ranks=1, **settings):
    (folder / "rules").write_text(RULES)
    faults = HDF5_2.compile("faults.c", flags=["-D_GNU_SOURCE", "-shared", "-fPIC"])
    program = HDF5_2.compile(Path(__file__).with_name("reasons.c"), "grid.c", "own_filters.c", flags=[faults])
    return HDF5_2.mpirun(ranks, program, scenario, cwd=folder,
                         settings={"SERIAL": 1, "DEBUG": "route,read"} | settings)


def reasons(job, category, **fields):
    """Those that were given for the dataset of the same name."""
    lines = job.lines(category, **fields)
    return {line["reason"] for line in lines if line["dataset"] == "/" + line["reason"]}


@pytest.mark.parametrize("scenario, expected", [
    ("writes", {"small-write", "no-codec", "too-many-filter-parameters"}),
    ("write_without_memory", {"out-of-memory"}),
    ("writes_of_hdf5_2", {"chunk-too-large", "other-connector"}),
])
def test_forwarded_writes(scenario, expected, tmp_path):
    assert reasons(run(tmp_path, scenario), "route", action="forwarded") == expected


def test_a_write_to_what_is_no_dataset(tmp_path):
    assert run(tmp_path, "write_to_a_file").lines("route", action="forwarded", reason="invalid-dataset")


def test_forwarded_reads(tmp_path):
    assert reasons(run(tmp_path, "reads", READS=1), "read", step="forward") == {
        "arguments", "out-of-memory", "nothing-stored", "damage-forgiven"}


def test_datasets_that_are_not_compressed(tmp_path):
    assert reasons(run(tmp_path, "creations", **COMPRESS), "route", compress="no") == {
        "already-filtered", "no-pipeline", "below-compress-min-bytes", "below-min-bytes", "no-dimensions",
        "empty", "chunk-too-large", "filter-unavailable", "refused-by-hdf5"}


def test_a_dataset_that_another_rank_cannot_compress(tmp_path):
    lines = run(tmp_path, "creation_on_two_ranks", 2, **COMPRESS).lines("route", compress="no")
    assert {line.rank: line["reason"] for line in lines} == {0: "refused-on-another-rank",
                                                             1: "filter-unavailable"}
