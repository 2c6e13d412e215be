"""Fixtures and markers for the tests that run whole programs; see docs/internals/testing.md."""
import tempfile
import zlib
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import HDF5_1_14, HDF5_2, HDF5_VERSIONS, MPICH, SCRATCH  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true",
                     help="run each test on every HDF5, and those that need minutes or gigabytes")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: part of a plain `make check`")
    config.addinivalue_line("markers", "long: runs only with --long")
    config.addinivalue_line("markers", "every_hdf5: runs on every HDF5 even without --long")


def is_left_for_long(item):
    """A test for every HDF5 runs on 1.10 and, by its name, on one of the two newer ones, which are alike."""
    chosen = " ".join(str(mark.args[0]) for mark in item.iter_markers("parametrize"))
    names = {"stack", "any_stack"} & set(item.fixturenames)
    stacks = [item.callspec.params[name] for name in names if name not in chosen]
    spared = [HDF5_1_14, HDF5_2][zlib.crc32(item.originalname.encode()) % 2]
    return item.get_closest_marker("long") or (spared in stacks and not item.get_closest_marker("every_hdf5"))


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if is_left_for_long(item)])
        items[:] = [item for item in items if not is_left_for_long(item)]


@pytest.fixture
def memory_path():
    """In place of tmp_path, for a test that makes many files."""
    with tempfile.TemporaryDirectory(dir=SCRATCH, prefix="h5sluice-test-") as folder:
        yield Path(folder)


@pytest.fixture(params=HDF5_VERSIONS, ids=repr)
def stack(request):
    """Each version of HDF5, on Open MPI."""
    return request.param.require()


@pytest.fixture(params=[*HDF5_VERSIONS, MPICH], ids=repr)
def any_stack(request):
    """Each version of HDF5 on Open MPI, and one on MPICH."""
    return request.param.require()
