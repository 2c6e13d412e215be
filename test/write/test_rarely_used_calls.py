"""The wrappers that common programs never reach."""
from pathlib import Path

import pytest

from harness import HDF5_1_14, HDF5_2, assert_grids_routed, play

HERE = Path(__file__).parent


@pytest.mark.parametrize("defer", [0, 1])
def test_rare_calls(stack, defer, tmp_path):
    job = play(stack, 3, HERE / "rarely_used_calls.c", tmp_path, settings={"DEFER": defer}, report=True)
    job.assert_routed("/old_interface", "/by_reference_under_collective_metadata",
                      mode="deferred" if defer else "collective")
    job.assert_routed("/compressed_with_unfiltered_edges", mode="deferred")
    assert not job.lines("error") and not job.lines("warning") and "HDF5-DIAG" not in job.stderr
    assert not list(tmp_path.glob("*.h5sluice"))

    # Once it is mounted, a file takes no more deferred writes.
    [outer] = job.reported("/outer")
    assert (outer["routed_writes"], outer["deferred_writes"]) == (6, 3 if defer else 0)


@pytest.mark.parametrize("defer", [0, 1])
def test_rare_calls_unwatched(stack, defer, tmp_path):
    """With no log or report, h5sluice learns of a dataset later and never looks for its name."""
    assert play(stack, 2, HERE / "rarely_used_calls.c", tmp_path, settings={"DEFER": defer}).stderr == ""
    assert_grids_routed(tmp_path)


@pytest.mark.parametrize("stack, switch", [(HDF5_1_14, None), (HDF5_2, None), (HDF5_1_14, "DEFER"),
                                           (HDF5_2, "READS")], ids=repr)
def test_absent_chunks_under_a_paused_error_stack(stack, switch, tmp_path):
    job = play(stack, 2, HERE / "paused_error_stack.c", tmp_path, settings={switch: 1} if switch else {},
               report=True)
    job.assert_routed()
    assert ["past its maximum" in line["cause"] for line in job.lines("error")] == [True]
    assert any(each["routed_reads"] for each in job.reported()) == (switch == "READS")


def test_exit_without_finalize_commits(stack, tmp_path):
    """mpirun calls such a job a failure, and would end any other rank."""
    job = play(stack, 1, HERE / "rarely_used_calls.c", tmp_path, "exit_without_finalize", check=False,
               settings={"DEFER": 1, "DEBUG": "route"})
    job.assert_routed(mode="deferred")
    assert not job.lines("error") and not list(tmp_path.glob("*.h5sluice"))
