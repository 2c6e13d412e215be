"""h5sluice frees what it allocates, after failures too."""
from pathlib import Path

import pytest

import differential
from harness import DEBIAN, HDF5_1_14, HDF5_2, TESTS, no_leaks, play

HERE = Path(__file__).parent
DEFER = {"DEFER": 1}


def test_a_planted_leak_is_caught(tmp_path):
    program = DEBIAN.compile("field.c", HERE / "planted_leak.c", flags=["-D_GNU_SOURCE"])
    with pytest.raises(AssertionError, match=r"h5sluice leaks:\s+Direct leak .*\s+\w+ at \w+\.c:\d+"):
        with no_leaks(DEBIAN) as options:
            DEBIAN.mpirun(2, program, "out.h5", cwd=tmp_path, **options)


@pytest.mark.parametrize("stack, source, settings", [
    (DEBIAN, "write/layouts.c", {"THREADS": 2, "REPORT": 1}),
    (HDF5_2, "write/rarely_used_calls.c", DEFER),
    (HDF5_1_14, "deferred/closings.c", DEFER | {"REPORT": "report.json"}),
    (DEBIAN, "deferred/pending.c", DEFER),
], ids=str)
def test_scenarios_leak_nothing(stack, source, settings, tmp_path):
    with no_leaks(stack) as options:
        play(stack, 2, TESTS / source, tmp_path, settings=settings, **options)


@pytest.mark.parametrize("source", ["bad_arguments.c", "mismatched_datasets.c", "unstorable_chunks.c",
                                    "refused_by_hdf5.c"])
def test_failed_writes_leak_nothing(source, tmp_path):
    with no_leaks(HDF5_1_14) as options:
        play(HDF5_1_14, 2, HERE / source, tmp_path, **options)


def test_added_compression_leaks_nothing(tmp_path):
    with no_leaks(DEBIAN) as options:
        DEBIAN.mpirun(2, DEBIAN.compile(TESTS / "write/compress_cases.c"), "start", "out.h5", cwd=tmp_path,
                      settings={"COMPRESS": "shuffle+gzip:4"}, **options)


def test_failed_serial_calls_leak_nothing(tmp_path):
    with no_leaks(HDF5_2) as options:
        HDF5_2.mpirun(1, HDF5_2.compile(HERE / "serial_refusals.c", "grid.c"), cwd=tmp_path,
                      settings={"SERIAL": 1, "READS": 1, "THREADS": 3}, **options)


@pytest.mark.parametrize("stack, mode", [(HDF5_1_14, None), (DEBIAN, "serial")], ids=str)
def test_random_sequences_leak_nothing(stack, mode):
    with no_leaks(stack) as options:
        differential.compare(stack, 60001, 10, ranks=2, mode=mode, reads=True, **options)
