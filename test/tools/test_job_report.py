"""What the report tells a newcomer: the whole job, in a few lines, with what to try."""
import re
import time

import h5py
import pytest

from harness.reports import files_in
from harness.scripts import script

REOPENING = """
    for step in range(20):
        with shared("a.h5", "a" if step else "w") as f:
            d = f["d"] if step else f.create_dataset("d", (0, 999), "f4", maxshape=(None, 999), **GZIP)
            d.resize(step + 1, axis=0)
            with d.collective:
                d[step, part(999)] = field(999)[part(999)]
            f.flush()
"""


def test_a_file_that_is_reopened_has_one_summary(tmp_path):
    table = script(tmp_path, REOPENING, {"REPORT": 1}, ranks=2).stderr
    assert table.count("report: file=a.h5") == table.count("openings=20") == table.count("job: ran for") == 1
    assert len(table.splitlines()) < 12


def test_every_kind_of_call_is_timed(tmp_path):
    first = script(tmp_path, REOPENING, {}, ranks=2, report=True).report[0]
    assert {call for call, seconds in first["mean_call_seconds"].items() if seconds > 0} == \
        {"open", "create", "write", "resize", "flush", "close"}
    assert first["datasets"][0]["pipeline"] == "shuffle+gzip:4" and "x" in first["datasets"][0]["chunk_shape"]
    assert first["total_seconds"] >= first["datasets"][0]["total_seconds"] > first["datasets"][0]["seconds"]


def test_the_estimate_for_unfiltered_data_is_what_compress_saves(tmp_path):
    write = 'h5py.File("a.h5", "w").create_dataset("d", data=field(2000, 1000)).file.close()'
    script(tmp_path, write, {"SERIAL": 1, "REPORT": "report.json"})
    [dataset] = files_in(tmp_path / "report.json")[0]["datasets"]
    assert dataset["forwarded_bytes"] == 8_000_000 > 10 * dataset["sampled_bytes"]
    script(tmp_path, write, {"SERIAL": 1, "COMPRESS": dataset["advice"][0]["text"].split("--compress ")[1]})
    saving = 1 - (tmp_path / "a.h5").stat().st_size / 8_000_000
    assert dataset["estimated_saving"] == pytest.approx(saving, abs=0.04)


def test_the_bytes_of_a_serial_file_are_exact_however_it_is_written(tmp_path):
    script(tmp_path, """
        values, f = field(32, 100, 200), h5py.File("a.h5", "w")
        for chunks in (1, 100, 200), (5, 33, 77), (16, 50, 100):
            for checksum in False, True:
                creation = dict(shape=values.shape, dtype="f4", chunks=chunks, fletcher32=checksum, **GZIP)
                f.create_dataset(f"whole {chunks} {checksum}", **creation)[...] = values
                left_open = f.create_dataset(f"steps {chunks} {checksum}", **creation)
                for step in range(32):
                    left_open[step] = values[step]
    """, {"SERIAL": 1, "REPORT": "report.json"})
    [reported] = files_in(tmp_path / "report.json")
    with h5py.File(tmp_path / "a.h5") as file:
        assert {each["path"]: (each["bytes_in"], each["bytes_out"]) for each in reported["datasets"]} == {
            each.name: (each.nbytes, each.id.get_storage_size()) for each in file.values()}


def test_the_rule_that_advice_prints_cures_the_cause(tmp_path):
    write = """
        with shared("my file.h5", "w") as f:
            d = f.create_dataset("d", (2, 1500000), "f4", chunks=(2, 1500000), **GZIP)
            with d.collective:
                d[rank] = field(1500000)
    """
    table = script(tmp_path, write, {"REPORT": 1}, ranks=2).stderr
    (tmp_path / "rules").write_text(re.search(r"--rules:\n(.*)", table)[1])
    assert "advice" not in script(tmp_path, write, {"REPORT": 1, "RULES": "rules"}, ranks=2).stderr


def test_debug_lines_end_in_the_time_and_the_file(tmp_path):
    began = time.time()
    lines = script(tmp_path, REOPENING, {"DEBUG": "route,owner,filter,io"}, ranks=2).lines()
    assert len(lines) > 80
    for line in lines:
        assert list(line)[-2:] == ["time", "file"] and line["file"] == "a.h5", line.text
        assert began < float(line["time"]) < time.time()


@pytest.mark.parametrize("writes, is_sampled", [(2000, False), (3000, True)])
def test_few_of_many_tiny_writes_are_sampled(writes, is_sampled, tmp_path):
    script(tmp_path, f"""
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", ({writes}, 60), "f4")
            for i, row in enumerate(field(*d.shape)):
                d[i] = row
        """, {"SERIAL": 1, "REPORT": "report.json"})
    [dataset] = files_in(tmp_path / "report.json")[0]["datasets"]
    assert dataset["sampled_bytes"] < dataset["forwarded_bytes"] / 8
    assert [advice["kind"] for advice in dataset["advice"]] == ["uncompressed"] * is_sampled
