"""Rounds overlap when a rank has several threads, and they must share nothing unguarded."""
from pathlib import Path

import pytest

from harness import DEBIAN, SANITIZER_OPTIONS, assert_grids_routed, play, sanitized

HERE = Path(__file__).parent


@pytest.mark.parametrize("sanitizer, defer", [("tsan", 0), ("tsan", 1), ("asan", 0)])
def test_overlapping_rounds(sanitizer, defer, tmp_path):
    settings = {"THREADS": 3, "BUFFER": "4M", "DEFER": defer, "DEBUG": "filter,io"}
    job = play(DEBIAN, 2, HERE / "rounds.c", tmp_path, settings=settings, preload=sanitized(sanitizer),
               env=SANITIZER_OPTIONS)
    assert_grids_routed(tmp_path)
    assert job.lines("io", round=2) and job.lines("filter", old="merged")
    assert {line["thread"] for line in job.lines("filter")} - {"0"}
