"""h5sluice-report. report_0.1.0.json is a whole document as the library used to keep it at PATH."""
import json
import os
import pty
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, run

TOOL = BUILD / "tools" / "report" / "h5sluice-report"
DOCUMENT = Path(__file__).parent / "report_0.1.0.json"


def line(file="a.h5", datasets=({},), **keys):
    usual = dict(path="/d", bytes_in=4000, bytes_out=1000, estimated_cpu_seconds_saved=2, total_seconds=0.25)
    files = [dict(file=file, ranks=2, total_seconds=0.5, datasets=[usual | each for each in datasets])]
    document = dict(h5sluice="0.1.0", program="model", user="ann", job_id="1", cpu_seconds=3, files=files)
    return json.dumps(document | keys, separators=(",", ":")) + "\n"


def tool(folder, content, *options, **run_options):
    (folder / "report").write_bytes(content if isinstance(content, bytes) else content.encode())
    return run([TOOL, *options, "report"], cwd=folder, **run_options)


def names_in(job):
    return [file["file"] for file in json.loads(job.stdout)["files"]]


@pytest.mark.quick
def test_table(tmp_path):
    refused = line(program="ncks", files=[], reason="serial-off", cause="SERIAL is off")
    plain = line(program="plain", datasets=[dict(bytes_in=0, bytes_out=0, forwarded_bytes=500,
                                                 estimated_cpu_seconds_saved=0, forward_reason="unfiltered")])
    assert tool(tmp_path, plain + line() + refused + line() + refused).stdout == """\
program   files        in    stored  ratio forwarded      read  in HDF5      CPU CPU saved*
model         2    8.0 kB    2.0 kB   4.00         -         -  1.000 s 12.000 s    4.000 s
plain         1         -         -      -     500 B         -  0.500 s  6.000 s          -
(total)       3    8.0 kB    2.0 kB   4.00     500 B         -  1.500 s 18.000 s    4.000 s
* an estimate, from samples that were timed against zlib; see h5sluice-report(1)

Gained nothing:
  plain: unfiltered, in 1 file
  ncks: serial-off, in 2 runs: SERIAL is off
"""


@pytest.mark.parametrize("by, expected", [
    ("program", {"model": 3, "cdo": 1}), ("user", {"ann": 3, "bob": 1}), ("JOB", {"1": 3, "(unknown)": 1}),
    ("file", {"a.h5": 3, "b.h5": 1})])
def test_groups(tmp_path, by, expected):
    content = line(program="cdo") + line(user="bob") + line(job_id=None) + line(file="b.h5")
    groups = json.loads(tool(tmp_path, content, "--by", by, "--json").stdout)["groups"]
    assert [(group["name"], group["bytes_in"] // 4000) for group in groups] == list(expected.items())


def advised(kind, rule=None, settings=None, **figures):
    return figures | {"advice": [dict(kind=kind, text="try", rule=rule, settings=settings)]}


def test_advice_comes_in_the_order_of_its_gain(tmp_path):
    shuffles = [advised("unshuffled", f"/{name} compress=shuffle+gzip:4", estimated_saving=share, path=name)
                for name, share in [("a", 0.1), ("b", 0.2)]]
    plain = advised("uncompressed", None, "H5SLUICE_COMPRESS=lz4", estimated_saving=0.5, forwarded_bytes=1000)
    content = line(datasets=[plain, advised("rewritten", None, "H5SLUICE_DEFER=1")])
    content += line(datasets=shuffles) * 2
    assert tool(tmp_path, content).stdout.partition("(1)\n")[2] == """
Would save most space:
  model: about 600 B in 4 datasets, such as b: try
      /b compress=shuffle+gzip:4
      /a compress=shuffle+gzip:4
  model: about 500 B in 1 dataset, /d: try
      export H5SLUICE_COMPRESS=lz4

Would save most time:
  model: up to 0.250 s in 1 dataset, /d: try
      export H5SLUICE_DEFER=1
"""


def test_a_document_of_release_0_1_0_is_read_whole(tmp_path):
    document = json.loads(DOCUMENT.read_bytes())
    again = tool(tmp_path, DOCUMENT.read_bytes(), "--json")
    assert (json.loads(again.stdout), again.stderr) == (document, "")
    assert json.loads(tool(tmp_path, again.stdout, "--json").stdout) == document
    assert "      history.h5:/tiny chunk=1M\n" in tool(tmp_path, DOCUMENT.read_bytes()).stdout
    assert names_in(tool(tmp_path, DOCUMENT.read_bytes() + line().encode(), "--json")) == [
        "history.h5", "température.h5", "a.h5"]


@pytest.mark.parametrize("ending", ["\n", ""], ids=["ended", "joined"])
def test_a_line_torn_anywhere_spoils_no_other(tmp_path, ending):
    whole = line()
    cuts = range(1, len(whole) - 1)
    content = "".join(whole[:cut] + ending + line(str(cut)) for cut in cuts) + whole[:20]
    job = tool(tmp_path, content, "--json")
    assert names_in(job) == [str(cut) for cut in cuts]
    warnings = job.stderr.splitlines()
    assert warnings[0] == "h5sluice-report: report: line 1 is torn, and is skipped"
    assert warnings[10:] == [f"h5sluice-report: report: and {len(cuts) + 1 - 10} more lines"]


def test_lines_longer_than_a_block(tmp_path):
    long = line("long", datasets=[{}] * 30000)
    assert names_in(tool(tmp_path, long[:-999] + long + line(), "--json")) == ["long", "a.h5"]


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), lambda text: f"\n  {text}\n\n",
    lambda text: text.rstrip(), lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True)],
    ids=["bom", "crlf", "blanks", "unended", "indented"])
def test_reports_that_other_tools_have_saved(tmp_path, change):
    job = tool(tmp_path, change(line()) * 2, "--json")
    assert (names_in(job), job.stderr) == (["a.h5"] * 2, "")


@pytest.mark.parametrize("content, cause", [
    (line().encode("utf-16"), "UTF-16"), (b"\x89HDF\r\n\x1a\n" + bytes(3 << 20), "not the start of a report"),
    (b'{"files": 1}\n', "no report of h5sluice's"), (b"", "no report was found")], ids=range(4))
def test_what_is_no_report(tmp_path, content, cause):
    job = tool(tmp_path, content)
    assert job.stdout == "" and cause in job.stderr and len(job.stderr.splitlines()) <= 2


def test_values_of_the_wrong_type(tmp_path):
    draw = random.Random(1)
    values = ["null", "-1", "1e999", "9" * 30, '"x"', "[]", "[1,null]", "{}", "true", "NaN", "[" * 99]
    whole = line(datasets=[advised("uncompressed", "rule", "H5SLUICE_A=1")], job={"total_us": 1}, reason="r")
    members = list(re.finditer(r'"\w+":', whole))
    content = "".join(f'{whole[:at]}{draw.choice(values)},"was":{whole[at:]}'
                      for at in (draw.choice(members).end() for _ in range(2000)))
    assert "(total)" in tool(tmp_path, content).stdout
    assert json.loads(tool(tmp_path, content, "--json", "--by=file").stdout)["job"]["openings"] > 1000


def test_names_stay_text(tmp_path):
    odd = "温\x1b[2J\x9b\u202e\nforged %s%n\x7f"
    datasets = [advised(odd, odd, path=odd), advised("x", None, "H5SLUICE_DEFER=1; rm -r ~"),
                advised("y", None, "H5SLUICE_DEFER=1 PATH=.")]
    content = line(odd, datasets, program=odd) + line(program=odd, files=[], reason=odd, cause=odd)
    content = content.encode() + line("?").encode().replace(b"?", b"\xff")
    for options in ["--by=file"], ["--by=program"], ["--by=file", "--json"]:
        output = tool(tmp_path, content, *options).stdout
        assert output.replace("\n", "").isprintable() and "温" in output
        assert "\nforged" not in output and "export" not in output
    assert [file["file"] for file in json.loads(output)["files"]] == [odd, "\\xff"]


def test_folders(tmp_path):
    (tmp_path / "site" / "week").mkdir(parents=True)
    for name in "site/a", "site/week/b", "secret":
        (tmp_path / name).write_text(line(name))
    (tmp_path / "site" / "link").symlink_to("../secret")
    os.mkfifo(tmp_path / "site" / "pipe")
    (tmp_path / "named").symlink_to("site")
    job = run([TOOL, "--json", "named", "missing"], cwd=tmp_path, check=False)
    assert (job.status, sorted(names_in(job))) == (1, ["site/a", "site/week/b"])
    assert job.stderr.count("is not a plain file") == 2 and "cannot read missing: No such file" in job.stderr


def test_memory_does_not_grow_with_the_lines_and_a_terminal_sees_progress():
    """Every line has advice of its own. The pipe is fed until the tool has shown that it is at work."""
    terminal, far_end = pty.openpty()
    os.set_blocking(terminal, False)
    template, count, shown = line(datasets=[advised("rewritten", "RULE" + " " * 500)]), 0, b""
    with subprocess.Popen(["prlimit", f"--as={48 << 20}", TOOL, "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=far_end, text=True) as process:
        while count < 100_000 or (count < 2_000_000 and not shown):
            process.stdin.write("".join(template.replace("RULE", str(count + i)) for i in range(10_000)))
            count += 10_000
            shown += open(terminal, "rb", buffering=0, closefd=False).read() or b""
        assert re.search(rf"\nmodel +{count} ", process.communicate(timeout=120)[0])
    assert re.match(rb"\rh5sluice-report: \d+ reports read", shown)


@pytest.mark.parametrize("words, cause", [
    ([], "no file or folder"), (["--by"], "--by needs"), (["--by", "host", "."], "and not host"),
    (["--jsn", "."], "unknown option --jsn"), (["-xy", "."], "unknown option -x")])
def test_bad_option(words, cause):
    job = run([TOOL, *words], check=False)
    assert (job.status, job.stdout) == (2, "") and cause in job.stderr
