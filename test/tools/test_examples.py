"""The demo and the example programs, run as a newcomer would."""
import os
import re

import h5py
import numpy as np
import pytest

from harness import BUILD, DEBIAN, PYTHON, SOURCE, assert_file_routed, run
from harness.stacks import MPI_ENVIRONMENT

EXAMPLES = SOURCE / "examples"


@pytest.fixture
def demo(tmp_path):
    """Runs the demo in tmp_path, on the build under test, and checks that it leaves nothing behind."""
    scratch = tmp_path / "scratch files"
    scratch.mkdir()

    def start(*words, before=(), env=None, **options):
        variables = MPI_ENVIRONMENT | {"DEMO_BUILD_DIR": BUILD, "TMPDIR": scratch,
                                       "OMPI_MCA_odls_base_sigkill_timeout": 0} | (env or {})
        job = run([*before, EXAMPLES / "demo", *words], cwd=tmp_path, env=variables, **options)
        assert not list(scratch.glob("h5sluice-demo*"))
        return job

    return start


def assert_compared(job, raw_bytes):
    assert f"{raw_bytes / 1e6:.1f} MB of values" in job.stdout
    sizes = re.findall(r"^  (?:HDF5 alone|with h5sluice) +[\d.]+ s +\d+ MB/s +(\d+) bytes$", job.stdout, re.M)
    assert len(sizes) == 2 and all(int(size) < raw_bytes for size in sizes)
    assert "finds the same values" in job.stdout


def test_demo(demo):
    assert_compared(demo(), 384 * 256 * 256 * 4)


def test_demo_takes_odd_names_and_one_core(demo, tmp_path):
    name = "-my data: $x 'é'.h5"
    values = np.linspace(0, 1, 3 * 300 * 500).reshape(1, 3, 300, 500)
    values[0, 0, 0] = np.nan
    with h5py.File(tmp_path / name, "w") as file:
        file["a group/sea level"] = values
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    assert_compared(demo(name, "a group/sea level", before=one_core), values.nbytes)


def test_demo_converts_classic_netcdf(demo, tmp_path):
    """The array is a single chunk, so one rank has nothing to write."""
    (tmp_path / "in.cdl").write_text("netcdf in { dimensions: x = 100000; variables: float v(x); }")
    run(["ncgen", "-k", "classic", "-o", "in.nc", "in.cdl"], cwd=tmp_path)
    assert_compared(demo("in.nc", "v"), 400000)


@pytest.mark.parametrize("words, cause", [
    ("in.h5", "a FILE and a DATASET"),
    ("missing.h5 x", "missing.h5 is not a file"),
    ("text x", "is not HDF5 or netCDF"),
    ("in.h5 missing", "/missing is not a dataset"),
    ("in.h5 words", "variable-length"),
    ("in.h5 pairs", "variable-length"),
    ("in.h5 scalar", "is a scalar"),
])
def test_demo_names_bad_input(demo, tmp_path, words, cause):
    (tmp_path / "text").write_text("not HDF5")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["words"], file["scalar"] = ["a", "bc"], 1
        file.create_dataset("pairs", (9,), [("pair", h5py.string_dtype(), 2)])
    job = demo(*words.split(), check=False)
    assert (job.status, job.stderr.count(cause)) == (2, 1)


def test_demo_refuses_to_compare_hdf5_with_itself(demo, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = np.arange(100)
    job = demo("in.h5", "x", env={"H5SLUICE_DISABLE": 1}, check=False)
    assert job.status == 1 and "nothing to compare" in job.stderr


@pytest.mark.quick
def test_simulation_is_linked_dynamically_and_ignorant_of_h5sluice():
    linked = run(["readelf", "--wide", "--dynamic", "--dyn-syms", BUILD / "examples" / "simulation"]).stdout
    assert "libhdf5" in linked and re.search(r"UND H5Dwrite\b", linked)
    assert "libh5sluice" not in linked


def assert_waves(path):
    z, y, x = np.ogrid[:64, :256, :256]
    with h5py.File(path) as file:
        assert file["waves"].compression == "gzip"
        np.testing.assert_allclose(file["waves"], np.sin(0.05 * (x + z)) * np.cos(0.03 * y), atol=1e-6)


def test_h5py_example(tmp_path):
    DEBIAN.mpirun(2, PYTHON, EXAMPLES / "write_h5py.py", tmp_path / "waves.h5")
    assert_file_routed(tmp_path / "waves.h5", "/waves")
    assert_waves(tmp_path / "waves.h5")


def test_netcdf_example(tmp_path):
    program = DEBIAN.compile(EXAMPLES / "write_netcdf.c", flags=DEBIAN.netcdf_flags())
    DEBIAN.mpirun(2, program, tmp_path / "waves.nc")
    assert_file_routed(tmp_path / "waves.nc", "/waves")
    assert_waves(tmp_path / "waves.nc")
