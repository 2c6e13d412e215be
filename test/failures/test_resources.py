"""A job that has just enough of something for HDF5 alone has enough with h5sluice."""
from pathlib import Path

import pytest

from harness import DEBIAN, HDF5_1_14, assert_grids_routed, play

PROGRAM = Path(__file__).with_name("scarce_resources.c")
FLAGS = ["-D_GNU_SOURCE", "-rdynamic"]


def test_descriptors_communicators_and_disk_space(stack, tmp_path):
    names = ["lagging_size", "space_is_given_back", "renamed_while_open", "near_the_size_limit",
             "reserving_is_optional"]
    job = play(stack, 2, PROGRAM, tmp_path, "open_files", *names, flags=FLAGS, env={"HOME_OF_TEST": tmp_path})
    assert job.stderr == ""
    assert_grids_routed(tmp_path, "open_files0-5", *names)


@pytest.mark.parametrize("stack, settings", [(DEBIAN, {"THREADS": 3}),
                                             (HDF5_1_14, {"DEFER": 1, "THREADS": 2})], ids=str)
def test_a_write_goes_on_with_less_memory(stack, settings, tmp_path):
    job = play(stack, 2, PROGRAM, tmp_path, "short_of_memory", flags=FLAGS, settings=settings)
    [warning] = job.lines()
    assert "smaller rounds" in warning.text and "rank 1: out of memory" in warning.text
    assert_grids_routed(tmp_path)
