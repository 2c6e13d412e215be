"""Programs that reach HDF5 through h5py, netCDF-C and Fortran, and files shared with Debian's LZ4 plugin."""
import struct
from pathlib import Path

import pytest

from harness import DEBIAN, PYTHON, assert_file_routed, check_grids, run

HERE = Path(__file__).parent


def write_with_h5py(ranks, folder, idioms, **settings):
    program = [PYTHON, HERE / "idioms.py"]
    job = DEBIAN.mpirun(ranks, *program, "write", *idioms, cwd=folder, settings=settings, report=True)
    DEBIAN.mpirun(1, *program, "check", *idioms, cwd=folder, preload=False)
    assert not job.lines("error") and not list(folder.glob("*.h5sluice"))
    return job


def test_h5py_collective(tmp_path):
    write_with_h5py(3, tmp_path, ["narrowed", "masked"]).assert_routed(mode="collective")


@pytest.mark.parametrize("ranks", [2, 4])
def test_h5py_deferred(ranks, tmp_path):
    idioms = ["independent_rows", "empty_slice", "dataset_per_rank", "precompressed", "read_back",
              "never_closed"]
    write_with_h5py(ranks, tmp_path, idioms, DEFER=1).assert_routed(mode="deferred")


@pytest.mark.parametrize("pattern, defer", [("appended", 0), ("appended", 1), ("reopened", 1)])
def test_netcdf(pattern, defer, tmp_path):
    program = DEBIAN.compile(HERE / "records.c", flags=DEBIAN.netcdf_flags())
    DEBIAN.mpirun(3, program, pattern, tmp_path / "records.nc", settings={"DEFER": defer})
    assert_file_routed(tmp_path / "records.nc", "/field0", "/field69")
    DEBIAN.mpirun(1, program, "check", tmp_path / "records.nc", preload=False)


@pytest.mark.parametrize("ending, defer", [("close", 0), ("close", 1), ("leave", 1)])
def test_fortran(ending, defer, tmp_path):
    """Its MPI library calls the PMPI names directly."""
    run(["mpifort.openmpi", HERE / "columns.f90", "-lhdf5_fortran", *DEBIAN.flags(), "-o", "columns"],
        cwd=tmp_path)
    DEBIAN.mpirun(3, "./columns", ending, cwd=tmp_path, settings={"DEFER": defer})
    assert_file_routed(tmp_path / "columns.h5", "/columns")
    run(["h5dump", "-d", "columns", "-b", "LE", "-o", "values", "columns.h5"], cwd=tmp_path)
    assert (tmp_path / "values").read_bytes() == struct.pack("<360i", *range(1, 361))


def test_lz4_files_pass_to_and_from_the_plugin(tmp_path):
    """h5sluice runs with no plugin in reach, so it must also lend HDF5 its own filter."""
    plugin, = Path("/usr/lib").glob("*/hdf5/serial/plugins/libh5lz4.so")
    with_plugin, without = {"HDF5_PLUGIN_PATH": plugin.parent}, {"HDF5_PLUGIN_PATH": tmp_path / "nowhere"}
    program = DEBIAN.compile(HERE / "lz4_plugin.c", "grid.c", "own_filters.c")
    DEBIAN.mpirun(1, program, "created_serially", cwd=tmp_path, preload=False, env=with_plugin)
    job = DEBIAN.mpirun(3, program, "continued", cwd=tmp_path, env=without, report=True,
                        settings={"DEBUG": "filter"})
    job.assert_routed()
    assert len(job.lines("filter", old="merged")) == 3 * 6
    check_grids(DEBIAN, tmp_path, env=with_plugin)
