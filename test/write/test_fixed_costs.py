"""What each small write and resize costs, counted in calls."""
from pathlib import Path

from harness import assert_grids_routed, play

PROGRAM = Path(__file__).with_name("fixed_costs.c")


def test_an_appended_record_takes_few_reductions_and_no_zlib(stack, tmp_path):
    play(stack, 3, PROGRAM, tmp_path, flags=["-D_GNU_SOURCE", "-rdynamic"])
    assert_grids_routed(tmp_path)
