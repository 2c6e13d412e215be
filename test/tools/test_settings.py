"""Settings as a job sees them. test/unit/settings/ has the parser's own test."""
import os
import re

import pytest

from harness import BUILD, DEBIAN, PYTHON, SOURCE, run
from harness.field import FIELD, assert_field

CATEGORIES = ["route", "owner", "pack", "unpack", "position", "copy", "filter", "io"]
TRACES = {"pack", "unpack", "position", "copy"}
WHOLE_LINE = re.compile(r"h5sluice\[\d\] (\w+): \w+=\S+( \w+=\S+)*")


def write_field(folder, ranks=2, on_rank_0="", on_others="", **settings):
    """`on_rank_0` and `on_others` are NAME=VALUE words for those ranks alone. The route log is on."""
    script = f'[ "$OMPI_COMM_WORLD_RANK" = 0 ] && exec env {on_rank_0} "$@"; exec env {on_others} "$@"'
    job = DEBIAN.mpirun(ranks, "sh", "-c", script, "sh", DEBIAN.compile("field.c"), "first.h5", "out.h5",
                        settings={"DEBUG": "route"} | settings, cwd=folder)
    assert_field(folder / "out.h5")
    return job


def reasons(job):
    return {line.get("reason") for line in job.lines("route")}


@pytest.mark.quick
def test_silent_by_default(tmp_path):
    job = write_field(tmp_path, DEBUG=None)
    assert job.stdout + job.stderr == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first.h5", "out.h5"]


def test_one_warning_for_each_mistake(tmp_path):
    job = write_field(tmp_path, ranks=3, BUFFER="lots", BUFFR="1M", OWNER=" Writer ", DEFER="")
    bad_value, unknown = sorted(line.text for line in job.lines("warning"))
    assert "H5SLUICE_BUFFER=lots" in bad_value and "a size such as" in bad_value and "64M" in bad_value
    assert "H5SLUICE_BUFFR" in unknown and "BUFFER" in unknown
    job.assert_routed("/field", mode="collective")


@pytest.mark.parametrize("setting, reason", [("DISABLE=1", "disabled"), ("MIN_BYTES=1G", "below-min-bytes")])
def test_rank_0_decides_what_is_routed(tmp_path, setting, reason):
    assert reasons(write_field(tmp_path, on_rank_0=f"H5SLUICE_{setting}")) == {reason}
    write_field(tmp_path, on_others=f"H5SLUICE_{setting}").assert_routed("/field")


def test_rank_0_decides_how(tmp_path):
    others = "BUFFER=1 FRAGMENT=3 DEFER=1 LINK_THRESHOLD=1000 OWNER=writer REPORT=1 COMPRESS=lz4".split()
    job = write_field(tmp_path, ranks=3, on_others=" ".join(f"H5SLUICE_{word}" for word in others),
                      LINK_THRESHOLD=0, DEBUG="route,io")
    job.assert_routed("/field", mode="collective")
    assert {(line["strategy"], line["round"]) for line in job.lines("io")} == {("linked-chunk", "0")}
    assert not job.lines("report")
    assert len(write_field(tmp_path, on_rank_0="H5SLUICE_REPORT=1").lines("report")) == 2


def test_debug_is_for_each_rank(tmp_path):
    job = write_field(tmp_path, on_others="H5SLUICE_DEBUG=route", DEBUG=None)
    assert {line.rank for line in job.lines()} == {1}


def test_min_bytes_at_its_boundary(tmp_path):
    write_field(tmp_path, MIN_BYTES=FIELD.nbytes).assert_routed("/field")
    assert reasons(write_field(tmp_path, MIN_BYTES=FIELD.nbytes + 1)) == {"below-min-bytes"}


def test_log_file_for_each_rank(tmp_path):
    assert write_field(tmp_path, LOG="log %r.%r").stderr == ""
    for rank in 0, 1:
        lines = (tmp_path / f"log {rank}.{rank}").read_text().splitlines()
        assert len(lines) == 4 and all(line.startswith(f"h5sluice[{rank}] route: ") for line in lines)


def test_log_file_that_ranks_share(tmp_path):
    write_field(tmp_path, ranks=3, LOG="log", DEBUG="all")
    lines = (tmp_path / "log").read_text().splitlines()
    assert all(WHOLE_LINE.fullmatch(line) for line in lines)
    assert sum(" route: " in line for line in lines) == 12


@pytest.mark.parametrize("path", ["missing/log", "unread-pipe"])
def test_log_file_that_cannot_be_opened(tmp_path, path):
    os.mkfifo(tmp_path / "unread-pipe")
    job = write_field(tmp_path, ranks=1, LOG=path)
    [warning] = job.lines("warning")
    assert path in warning.text
    job.assert_routed("/field")


def test_worked_example_of_the_log(tmp_path):
    """Stored sizes follow the encoder, so they are not compared."""
    page = (SOURCE / "docs" / "internals" / "logs.md").read_text()
    script = page.partition("```python\n")[2].partition("```")[0]
    job = DEBIAN.mpirun(2, PYTHON, "-c", script, cwd=tmp_path, settings={"DEBUG": "route,owner,filter,io"})
    sizes = re.compile(r"(stored_|extents=\d+ )bytes=\d+| time=.*file=out.h5")
    shown = re.findall(r"^    h5sluice\[1\] \w+: (.*)$", sizes.sub("", page), re.MULTILINE)
    logged = [sizes.sub("", line.text) for line in job.lines() if line.rank == 1]
    assert shown and logged[-len(shown):] == shown


@pytest.mark.parametrize("category", CATEGORIES)
def test_debug_category(tmp_path, category):
    if category in TRACES and "#define ENABLE_TRACES" not in (BUILD / "config.h").read_text():
        pytest.skip("built with --disable-debug-log")
    write_field(tmp_path, DEBUG=category.upper(), LOG="log", FRAGMENT=1001, BUFFER="32K")
    lines = (tmp_path / "log").read_text().splitlines()
    assert {match[1] if (match := WHOLE_LINE.fullmatch(line)) else line for line in lines} == {category}


@pytest.mark.quick
def test_docs_list_every_setting_with_its_default():
    shown = run([BUILD / "tools" / "h5sluice", "--show-settings"]).stdout
    defaults = dict(re.findall(r"^H5SLUICE_(\w+) +(\S+)", shown, re.MULTILINE))
    page = (SOURCE / "docs" / "settings.md").read_text()
    launcher_manual = (SOURCE / "tools" / "launcher" / "h5sluice.1").read_text()
    manual = (SOURCE / "tools" / "launcher" / "h5sluice-settings.7").read_text()

    assert dict(re.findall(r"^\.B\w H5SLUICE_(\w+)=.*?^Default: (\S+)\.$", manual, re.M | re.S)) == defaults
    for name, default in defaults.items():
        assert re.search(rf"^\| `(H5SLUICE_)?{name}` *\| `?{default}\b", page, re.MULTILINE), name
        assert f"--{name.lower()}".replace("_", "-").replace("-", "\\-") + " " in launcher_manual
