"""Fixtures and markers for the tests that run whole programs; see docs/internals/testing.md."""
import pytest

pytest.register_assert_rewrite("harness")

from harness import HDF5_VERSIONS, MPICH  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests that need minutes or gigabytes")


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: part of a plain `make check`")
    config.addinivalue_line("markers", "long: runs only with --long")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(params=HDF5_VERSIONS, ids=repr)
def stack(request):
    """Each version of HDF5, on Open MPI."""
    return request.param.require()


@pytest.fixture(params=[*HDF5_VERSIONS, MPICH], ids=repr)
def any_stack(request):
    """Each version of HDF5 on Open MPI, and one on MPICH."""
    return request.param.require()
