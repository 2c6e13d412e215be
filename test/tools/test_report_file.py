"""H5SLUICE_REPORT=PATH in a file or a folder that many processes and users share."""
import fcntl
import json
import os
import pwd
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.reports import files_in, lines_in
from harness.scripts import script

WRITE = """
def write(name, datasets=1):
    with h5py.File(name, "w") as f:
        for i in range(datasets):
            f.create_dataset(f"d{i}", data=field(100), **GZIP)
"""


def report(folder, text, to, **options):
    return script(folder, WRITE + text, {"SERIAL": 1, "REPORT": to}, **options)


def names_in(path):
    return sorted(file["file"] for file in files_in(path))


@pytest.mark.parametrize("variable", ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"])
def test_a_line_names_its_process(tmp_path, variable):
    text = 'write("a.h5"); write("b.h5"); import time; print(os.getpid(), time.process_time())'
    job = report(tmp_path, text, "report", env={variable: '4711."ƒ"'})
    pid, cpu_seconds = job.stdout.split()
    lines = lines_in(tmp_path / "report")
    assert {(line["program"], line["user"], line["host"], line["job_id"], line["pid"]) for line in lines} == {
        ("python3", pwd.getpwuid(os.geteuid()).pw_name, socket.gethostname(), '4711."ƒ"', int(pid))}
    assert float(cpu_seconds) / 2 < sum(line["cpu_seconds"] for line in lines) <= float(cpu_seconds)
    assert [(line["job"]["openings"], line["job"]["bytes_in"]) for line in lines] == [(1, 400)] * 2


@pytest.mark.parametrize("to, files", [("reports", 5), ("reports/all", 1)])
def test_processes_report_at_once(tmp_path, to, files):
    (tmp_path / "reports").mkdir()
    report(tmp_path, """
write("parent.h5")
for child in range(4):
    if os.fork() == 0:
        for i in range(25):
            write(f"{child}-{i}.h5", datasets=12)
        os._exit(0)
assert [os.wait()[1] for child in range(4)] == [0] * 4
""", to)
    expected = sorted(["parent.h5"] + [f"{child}-{i}.h5" for child in range(4) for i in range(25)])
    assert names_in(tmp_path / "reports") == expected and len(os.listdir(tmp_path / "reports")) == files


def test_a_torn_line_spoils_no_other_and_a_named_link_is_followed(tmp_path):
    (tmp_path / "kept").write_text('{"h5sluice":"0.1')
    (tmp_path / "link").symlink_to("kept")
    assert report(tmp_path, 'write("a.h5")', "link").stderr == ""
    torn, whole = (tmp_path / "kept").read_text().splitlines()
    assert torn == '{"h5sluice":"0.1' and json.loads(whole)["files"][0]["file"] == "a.h5"


@pytest.mark.parametrize("umask", [0o022, 0o027, 0o077], ids=oct)
def test_the_umask_holds_in_a_folder(tmp_path, umask):
    (tmp_path / "reports").mkdir()
    report(tmp_path, f'os.umask({umask}); write("a.h5")', "reports/")
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "reports").iterdir()] == [0o666 & ~umask]


@pytest.mark.parametrize("plant", ["symlink('../victim', own)", "link('victim', own)", "mkfifo(own)", "sync"])
def test_what_takes_the_place_of_a_file_in_a_folder_is_left_alone(tmp_path, plant):
    (tmp_path / "reports").mkdir()
    (tmp_path / "victim").touch()
    job = report(tmp_path, f"""
write("a.h5")
own = "reports/" + os.listdir("reports")[0]
os.rename(own, "last-week")
os.{plant}
write("b.h5")
if os.path.lexists(own):
    os.remove(own)
""", "reports")
    assert (job.stderr, (tmp_path / "victim").read_text()) == ("", "")
    assert (names_in(tmp_path / "last-week"), names_in(tmp_path / "reports")) == (["a.h5"], ["b.h5"])


def test_a_lock_that_is_never_released_stops_nobody(tmp_path):
    with open(tmp_path / "report", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        report(tmp_path, 'for i in range(100): write("a.h5")', "report", timeout=60)
    assert len(lines_in(tmp_path / "report")) == 100


def test_a_limit_on_file_size_costs_one_warning(tmp_path):
    (tmp_path / "report").write_text("\n" * 99_900)
    job = report(tmp_path, """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
write("a.h5"); write("b.h5")
""", "report")
    [warning] = job.lines("warning")
    assert "File too large" in warning.text


def test_a_pipe_whose_reader_leaves_costs_one_warning(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    holder = os.open(tmp_path / "pipe", os.O_RDWR)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(report, tmp_path, """
import signal
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
write("a.h5", datasets=200)
""", "pipe")
        running.add_done_callback(lambda _: os.write(os.open(tmp_path / "pipe", os.O_RDWR), b"."))
        os.read(holder, 1)
        os.close(holder)
    [warning] = running.result().lines("warning")
    assert "Broken pipe" in warning.text
