"""What h5sluice relies on in an HDF5 that the tests do not cover is tried first."""
from pathlib import Path

import pytest

from harness import DEBIAN, HDF5_1_14, LIBRARY, assert_file_routed
from harness.field import assert_field

UNTESTED = Path(__file__).with_name("untested_hdf5.c")


def write(folder, stack, quirk=""):
    untested = stack.compile(UNTESTED, flags=["-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,--no-as-needed"])
    (folder / "tmp").mkdir()
    job = stack.mpirun(2, "env", f"TMPDIR={folder}/tmp", stack.compile("field.c"), "out.h5", cwd=folder,
                       preload=[LIBRARY, untested], env={"QUIRK": quirk}, settings={"DEBUG": "route"})
    assert_field(folder / "out.h5")
    assert not list(folder.rglob("*h5sluice*"))
    return job


@pytest.mark.parametrize("stack", [DEBIAN, HDF5_1_14], ids=repr)
def test_an_untested_version_that_behaves_is_routed(stack, tmp_path):
    assert not write(tmp_path, stack).lines("warning")
    assert_file_routed(tmp_path / "out.h5", "field")


@pytest.mark.parametrize("quirk, cause", [
    ("fills", "writes into the buffer"),
    ("renames", "looking up a chunk"),
    ("unmasks", "loses the filter mask"),
    ("copies", "where it put"),
])
def test_one_that_does_not_is_left_alone(quirk, cause, tmp_path):
    job = write(tmp_path, HDF5_1_14, quirk)
    [warning] = job.lines("warning")
    assert "HDF5 1.14.5" in warning.text and cause in warning.text
    assert {line["action"] for line in job.lines("route")} == {"forwarded"}
