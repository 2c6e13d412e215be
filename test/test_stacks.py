"""Each stack is what its name says, so that the other tests cover what they claim to."""
import pytest


@pytest.mark.quick
def test_stack_runs_its_own_hdf5_and_mpi(any_stack, tmp_path):
    job = any_stack.mpirun(2, any_stack.compile("hello.c"), tmp_path / "hello.h5", preload=False)
    assert job.stdout == "{}.{}.{} on 2\n".format(*any_stack.version)
    assert job.stderr == ""
