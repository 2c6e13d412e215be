"""Nothing is lost, and nothing hangs, where no wrapper sees what a program does to a serial file."""
import re
from pathlib import Path

import h5py
import numpy
import pytest

from harness import DEBIAN, HDF5_1_14, LIBRARY, assert_file_routed, run
from harness.scripts import run_under

SOURCE = Path(__file__).with_name("unseen.c")
WAYS = re.findall(r"WAY\(([a-z0-9_]{5,})\)", SOURCE.read_text())
ON = {"SERIAL": 1, "READS": 1, "THREADS": 3, "DEBUG": "route"}


def play(folder, stack, argument, settings=ON, **options):
    job = run_under(settings, stack.compile(SOURCE, flags=["-D_GNU_SOURCE", "-pthread"]), argument,
                    cwd=folder, timeout=30, **options)
    if "exit_without" in str(argument):  # which also leaves the file marked as open
        run([HDF5_1_14.prefix / "bin" / "h5clear", "-s", "--increment=0", "a.h5"], cwd=folder)
    with h5py.File(folder / "a.h5") as file:
        assert (file["d"][:4 << 16] == numpy.arange(4 << 16)).all()
    return job


@pytest.mark.parametrize("way", WAYS)
def test_the_values_are_in_the_file(tmp_path, stack, way):
    if "threads" in way and stack is DEBIAN:
        pytest.skip("this HDF5 is not thread-safe")
    play(tmp_path, stack, way).assert_routed("/d", mode="serial")


def test_a_constructor_writes_while_the_loader_is_locked(tmp_path, stack):
    module = stack.compile(SOURCE, flags=["-DMODULE", "-shared", "-fPIC", "-Wno-unused-function"])
    play(tmp_path, stack, module)
    assert_file_routed(tmp_path / "a.h5", "d")


@pytest.mark.parametrize("quirk", ["", "renames"])
def test_an_untested_hdf5_is_tried_first(tmp_path, quirk):
    untested = HDF5_1_14.compile(SOURCE.parents[1] / "loading" / "untested_hdf5.c",
                                 flags=["-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,--no-as-needed"])
    job = play(tmp_path, HDF5_1_14, "through_a_virtual_dataset", library=f"{LIBRARY}:{untested}",
               env={"QUIRK": quirk})
    assert ["untested" in line.text for line in job.lines("warning")] == [True] * bool(quirk)
    assert {line.get("mode") or line["reason"] for line in job.lines("route")} == \
        {"unsupported-library" if quirk else "serial"}
