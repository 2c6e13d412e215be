"""Each stack is what its name says, so that the other tests cover what they claim to."""
from pathlib import Path

import pytest

from harness import assert_file_routed

HERE = Path(__file__).parent


@pytest.mark.quick
def test_stack_runs_its_own_hdf5_and_mpi(any_stack, tmp_path):
    job = any_stack.mpirun(2, any_stack.compile(HERE / "hello.c"), tmp_path / "hello.h5", preload=False)
    assert job.stdout == "{}.{}.{} on 2\n".format(*any_stack.version)
    assert job.stderr == ""


def test_several_hosts_differ_in_memory_name_clock_and_tmpdir(stack):
    job = stack.mpirun(6, stack.compile(HERE / "whereabouts.c"), hosts=[2, 1, 3], preload=False)
    rows = sorted(line.split(maxsplit=4) for line in job.stdout.splitlines())
    _, firsts, names, clocks, folders = zip(*rows)
    assert firsts == ("0", "0", "2", "3", "3", "3")
    assert names == ("host1", "host1", "host2", "host3", "host3", "host3")
    assert len(set(folders)) == len(set(zip(names, folders))) == 3
    hours_ahead = [round((int(clock) - int(clocks[0])) / 3600) for clock in clocks]
    assert hours_ahead == [0, 0, 28, 56, 56, 56]
    assert job.stderr == ""


@pytest.mark.parametrize("options", [{"preload": False}, {"settings": {"MIN_BYTES": "1G"}}],
                         ids=["hdf5-alone", "forwarded"])
def test_what_hdf5_wrote_passes_for_routed_by_no_proof(any_stack, options, tmp_path):
    job = any_stack.mpirun(2, any_stack.compile("field.c"), "out.h5", cwd=tmp_path, report=True, **options)
    with pytest.raises(AssertionError, match="nothing shows"):
        assert_file_routed(tmp_path / "out.h5", "field")
    with pytest.raises(AssertionError, match="no write|not all routed"):
        job.assert_routed("/field")
