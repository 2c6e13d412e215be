"""Collective writes of each common shape, and of each kind that parallel HDF5 alone gets wrong."""
from pathlib import Path

import pytest

from harness import DEBIAN, HDF5_VERSIONS, MPICH, assert_grids_routed, play

HERE = Path(__file__).parent
TRACE = {"DEBUG": "route,owner,filter"}

# The layouts whose stored bytes show who wrote them.
TELLING = ["whole", "shared", "partial", "edge", "appended", "appended_after_reopening", "one_writer",
           "several_files", "second_file"]


def assert_quiet(job):
    assert not any(word in job.besides_serial_hint() for word in ["] error:", "] warning:", "HDF5-DIAG"])


def assert_all_routed_quietly(job):
    job.assert_routed()
    assert_quiet(job)


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.quick), 3, 4, 7])
def test_common_layouts(stack, ranks, tmp_path):
    assert_quiet(play(stack, ranks, HERE / "layouts.c", tmp_path))
    assert_grids_routed(tmp_path, *TELLING)


@pytest.mark.parametrize("stack, ranks", [*zip(HDF5_VERSIONS * 2, [1, 2, 3, 4, 7])], ids=repr)
def test_common_layouts_read_only_the_old_chunks_that_they_need(stack, ranks, tmp_path):
    job = play(stack, ranks, HERE / "layouts.c", tmp_path, settings=TRACE)
    assert_all_routed_quietly(job)
    assert sorted(line.rank for line in job.lines("route", dataset="/whole")) == list(range(ranks))

    # An old chunk is read only if the writers together leave some of it.
    assert [line["old"] for line in job.lines("filter", dataset="/whole")] == ["none"] * 3 * ranks
    assert [line["old"] for line in job.lines("filter", dataset="/shared")] == ["none"] * 6
    assert len(job.lines("filter", dataset="/partial", old="merged")) == 8
    if ranks > 1:
        assert {line["writers"] for line in job.lines("owner", dataset="/shared")} == {str(ranks)}


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_common_layouts_on_mpich(ranks, tmp_path):
    assert_quiet(play(MPICH, ranks, HERE / "layouts.c", tmp_path))
    assert_grids_routed(tmp_path, *TELLING)


@pytest.mark.quick
def test_nothing_is_printed_by_default(tmp_path):
    assert play(DEBIAN, 2, HERE / "layouts.c", tmp_path).stderr == ""


@pytest.mark.parametrize("threshold", [0, 1000], ids=["linked-chunk", "multi-chunk"])
@pytest.mark.parametrize("io, transport", [("ompio", "tcp"), ("romio", "vader"), ("romio", "tcp")])
def test_mpi_io_layers_and_transports(stack, io, transport, threshold, tmp_path):
    """The other tests use OMPIO over shared memory. Open MPI refuses to start if what is named is missing."""
    env = {"OMPI_MCA_io": "ompio" if io == "ompio" else "^ompio", "OMPI_MCA_btl": f"self,{transport}"}
    job = play(stack, 3, HERE / "layouts.c", tmp_path, env=env, settings={"LINK_THRESHOLD": threshold})
    assert_quiet(job)
    assert_grids_routed(tmp_path, *TELLING)


@pytest.mark.parametrize("stack, ranks", [*zip(HDF5_VERSIONS, [3, 2, 4]), (MPICH, 2)], ids=repr)
def test_writes_that_hdf5_alone_gets_wrong(stack, ranks, tmp_path):
    assert_all_routed_quietly(play(stack, ranks, HERE / "wrong_in_hdf5_alone.c", tmp_path, report=True))


@pytest.mark.parametrize("ranks, defer", [(1, 0), (2, 0), (2, 1)])
def test_filter_masks_and_chunk_caches(any_stack, ranks, defer, tmp_path):
    job = play(any_stack, ranks, HERE / "caches.c", tmp_path, settings={"DEFER": defer}, report=True)
    assert_all_routed_quietly(job)


@pytest.mark.long
@pytest.mark.parametrize("settings", [{}, {"BUFFER": "12G", "OWNER": "writer", "LINK_THRESHOLD": 0},
                                      {"BUFFER": "12G", "OWNER": "writer", "LINK_THRESHOLD": 1000},
                                      {"BUFFER": "12G", "FRAGMENT": "4G"}, {"DEFER": 1}], ids=str)
def test_more_than_2_gib_on_one_rank(stack, settings, tmp_path):
    program, path = stack.compile(HERE / "huge.c"), tmp_path / "huge.h5"
    try:
        job = stack.mpirun(2, program, "write", path, settings=settings, timeout=900, report=True)
        job.assert_routed("/huge")
        assert path.stat().st_size > 2 << 30
        stack.mpirun(1, program, "check", path, preload=False, timeout=900)
    finally:
        path.unlink(missing_ok=True)
