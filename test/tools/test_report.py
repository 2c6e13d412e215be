"""H5SLUICE_REPORT: the table, the lines of JSON and the advice. test/unit/report/ has the merge at scale."""
import json
import os
import re
from pathlib import Path

import h5py
import pytest

from harness import DEBIAN, SOURCE, run
from harness.reports import files_in, lines_in

HERE = Path(__file__).parent
CHUNK = 16384
ODD_NAMES = ['a "b" \\c', "line\nh5sluice[0] error: forged", "\x1b[2J\x7f\x9b", "温度\u202e\u2028", "%s%n",
             os.fsdecode(b"\xff\xe2\x80"), "x" * 3000]


def report(folder, case, *names, ranks=2, to="report.json", file="out.h5", stack=DEBIAN, env=None,
           **settings):
    return stack.mpirun(ranks, stack.compile(HERE / "report_cases.c"), case, file, *names, cwd=folder,
                        env=env, settings={"REPORT": to} | settings)


def datasets_in(folder):
    [file] = files_in(folder / "report.json")
    return {dataset["path"]: dataset for dataset in file["datasets"]}


def advice_in(folder):
    return {path: [advice["kind"] for advice in dataset["advice"]]
            for path, dataset in datasets_in(folder).items() if dataset["advice"]}


@pytest.mark.quick
def test_table(tmp_path):
    job = report(tmp_path, "healthy", to=1)
    title, heading, packed, steps, layout, plain, reason, *_, file, whole = job.stderr.splitlines()
    assert title == "h5sluice[0] report: file=out.h5 ranks=2 datasets=2"
    assert heading.split() == "dataset routed forwarded in out ratio throughput imbalance rewritten".split()
    assert re.fullmatch(r"  /packed +4 +0 +131.1 kB +[\d.]+ k?B +[\d.]+ +[\d.]+ .?B/s +1.00 +0", packed)
    assert re.search(r"s: map \d+%.* filter \d+%, commit \d+%, write \d+%", steps)
    assert plain.split()[:3] == ["/plain", "0", "2"] and reason.startswith("    forwarded: not-chunked;")
    assert re.match(r"    chunk=\S+; \S*gzip:\d; [\d.]+ .?s in calls", layout)
    assert file.startswith("  file: 131.1 kB routed") and whole.startswith("  job: ran for")
    assert len(heading) == len(packed) == len(plain)


def test_figures_match_the_file(tmp_path, stack):
    assert report(tmp_path, "healthy", ranks=3, stack=stack).stderr == ""
    datasets = datasets_in(tmp_path)
    with h5py.File(tmp_path / "out.h5") as file:
        raw_bytes, stored_bytes = file["packed"].size, file["packed"].id.get_storage_size()

    assert list(datasets) == ["/packed", "/plain"]
    packed, plain = datasets.values()
    expected = dict(routed_writes=6, deferred_writes=0, forwarded_writes=0, forward_reason=None,
                    bytes_in=raw_bytes, bytes_out=stored_bytes, bytes_moved=0, chunk_bytes=CHUNK,
                    chunks_stored=12, chunks_filtered=12, chunks_merged=0, chunks_rewritten=0, imbalance=1,
                    advice=[])
    assert {key: packed[key] for key in expected} == expected
    assert packed["ratio"] == pytest.approx(raw_bytes / stored_bytes, rel=1e-4)
    assert raw_bytes / packed["bytes_per_second"] == pytest.approx(packed["seconds"], rel=1e-4, abs=1e-6)
    assert 0 < packed["mean_step_seconds"]["filter"] <= packed["max_step_seconds"]["filter"]
    assert (plain["forwarded_writes"], plain["forward_reason"], plain["ratio"]) == (3, "not-chunked", None)


def test_every_key_is_documented(tmp_path):
    report(tmp_path, "troubled", OWNER="writer")
    page = "".join(path.read_text() for path in (SOURCE / "docs").rglob("report.md"))
    keys = re.findall(r'"(\w+)":', (tmp_path / "report.json").read_text())
    assert {key for key in keys if f"`{key}`" not in page} == set()


def test_advice_follows_the_figures(tmp_path):
    report(tmp_path, "troubled", OWNER="writer")
    assert advice_in(tmp_path) == {"/alone": ["independent"], "/appended": ["rewritten"],
                                   "/lopsided": ["imbalance"], "/noise": ["incompressible"],
                                   "/tiny": ["small-chunks"]}
    table = report(tmp_path, "troubled", to=1).stderr
    assert re.search(r"advice: /appended: .* 16 times: try H5SLUICE_DEFER=1\n", table)
    assert "advice: /tiny: chunks of 128 bytes are too small" in table
    assert "advice: /lopsided" not in table


def test_following_the_advice_ends_it(tmp_path):
    report(tmp_path, "troubled", DEFER=1)
    appended = datasets_in(tmp_path)["/appended"]
    assert (appended["deferred_writes"], appended["routed_writes"]) == (32, 32)
    assert (appended["bytes_in"], appended["chunks_stored"]) == (2 * CHUNK, 2)
    assert not {"/appended", "/alone"} & set(advice_in(tmp_path))


def test_ranks_with_different_datasets(tmp_path):
    report(tmp_path, "uneven", ranks=5)
    writes = {path: dataset["forwarded_writes"] for path, dataset in datasets_in(tmp_path).items()}
    assert writes == {f"/{i:03}": i % 5 + 1 for i in range(300)}
    table = report(tmp_path, "uneven", to=1).stderr
    assert "and 280 more" in table and len(table.splitlines()) < 50


@pytest.mark.parametrize("compress", ["none", "gzip"])
def test_anonymous_datasets_get_their_later_names(tmp_path, compress):
    report(tmp_path, "anonymous", ranks=3, COMPRESS=compress, COMPRESS_MIN_BYTES=0)
    figures = {path: (dataset["routed_writes"] + dataset["forwarded_writes"], dataset["chunks_stored"])
               for path, dataset in datasets_in(tmp_path).items()}
    assert figures == dict.fromkeys(["/0", "/1", "/2"], (1, int(compress == "gzip")))


def test_each_close_of_each_step_has_a_line(tmp_path):
    report(tmp_path, "file-per-rank", ranks=4)
    report(tmp_path, "healthy", file="next.h5")
    *first_step, second_step = lines_in(tmp_path / "report.json")
    assert sorted(file["file"] for line in first_step for file in line["files"]) == [
        f"out.h5.{rank}.{i}" for rank in range(4) for i in range(5)]
    assert len(first_step) == 20 and len({line["pid"] for line in first_step}) == 4
    assert [file["file"] for file in second_step["files"]] == ["next.h5"]
    assert [path.name for path in tmp_path.glob("report*")] == ["report.json"]


def test_a_node_has_one_table_for_files_of_single_ranks(tmp_path):
    [title] = report(tmp_path, "file-per-rank", ranks=4, to=1).lines("report")
    assert (title["file"], title["openings"]) == ("out.h5.*.*", "20")


@pytest.mark.parametrize("to", [1, "report.json"])
def test_nothing_written_nothing_reported(tmp_path, to):
    assert report(tmp_path, "nothing", to=to).stderr == ""
    assert os.listdir(tmp_path) == ["out.h5"]


@pytest.mark.parametrize("to", ["missing/report", "missing/", "/proc", "out.h5", "user-block.h5", "pipe"])
def test_unwritable_path_gets_a_warning(tmp_path, to):
    os.mkfifo(tmp_path / "pipe")
    h5py.File(tmp_path / "user-block.h5", "w", userblock_size=2048).close()
    [line] = report(tmp_path, "healthy", to=to).lines()
    assert line.category == "warning" and f"H5SLUICE_REPORT file {to}: " in line.text
    assert h5py.is_hdf5(tmp_path / "out.h5") and h5py.is_hdf5(tmp_path / "user-block.h5")


def test_standard_output_as_the_path(tmp_path):
    job = report(tmp_path, "healthy", to="/dev/stdout")
    assert json.JSONDecoder().raw_decode(job.stdout)[0]["files"][0]["file"] == "out.h5"


def test_odd_names_in_json(tmp_path):
    report(tmp_path, "nothing", *ODD_NAMES, file='o"ut\n\t.h5')
    assert files_in(tmp_path / "report.json")[0]["file"] == 'o"ut\n\t.h5'
    assert set(datasets_in(tmp_path)) == {"/" + os.fsencode(name).decode(errors="backslashreplace")
                                          for name in ODD_NAMES}
    assert (tmp_path / "report.json").read_text("utf-8").replace("\n", "").isprintable()


def test_odd_names_in_the_table_and_the_log(tmp_path):
    """On one rank, because another's lines could come inside a table of this size."""
    job = report(tmp_path, "nothing", *ODD_NAMES, ranks=1, file="o\x1b[31m\n.h5", to=1,
                 DEBUG="route,owner,io")
    assert job.stderr.replace("\n", "").isprintable() and "温度" in job.stderr
    assert {line.category for line in job.lines()} == {"route", "owner", "io", "report"}
    assert all(line.startswith(("h5sluice[", "  ")) for line in job.stderr.splitlines())


def test_numbers_ignore_the_locale(tmp_path):
    if run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=False).status:
        pytest.skip("the German locale cannot be built (Debian: locales)")
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    assert report(tmp_path, "healthy", env=german).stdout == "0,5\n"
    assert datasets_in(tmp_path)["/packed"]["seconds"] > 0
    assert "131.1 kB" in report(tmp_path, "healthy", env=german, to=1).stderr
