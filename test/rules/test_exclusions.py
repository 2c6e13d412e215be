"""However an exclusion is spelled, the data that it names is not rounded."""
import pytest

from harness.scripts import script

WRITE = """
    for name in "history.h5", "restart.h5":
        with h5py.File(name, "w") as f:
            f.create_dataset("state/t", data=field(40, 100), **GZIP)
"""
IS_EXACT = """
    for name in "history.h5", "restart.h5":
        print((h5py.File(name)["state/t"][...] == field(40, 100)).all())
"""


@pytest.mark.parametrize("pattern, cause", [
    ("restart.h5:/", None), ("restart.h5:/state", None), ("restart.h5::/state/t", None),
    ("{folder}/link/restart.h5:/state/", None),
    ("restart.h5/state/t", "write FILE:DATASET"), ("$PWD/restart.h5:*", "not expanded")])
def test_an_exclusion_works_or_voids_the_rules(tmp_path, pattern, cause):
    (tmp_path / "link").symlink_to(".")
    (tmp_path / "rules").write_text(f'* keep_bits=9\n"{pattern.format(folder=tmp_path)}" disable=yes\n')
    job = script(tmp_path, WRITE, {"SERIAL": 1, "RULES": "rules"})
    assert [cause in line.text for line in job.lines("warning")] == [True] * bool(cause)
    assert script(tmp_path, IS_EXACT).stdout == f"{bool(cause)}\nTrue\n"
