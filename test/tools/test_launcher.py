"""The launcher in the build tree. test_install.py has the installed one."""
import os
import random
import re
import shutil

import pytest

from harness import BUILD, DEBIAN, LIBRARY, MPICH, PYTHON, TESTS, run
from harness.field import assert_field

LAUNCHER = BUILD / "tools" / "h5sluice"


def launch(*words, **options):
    return run([LAUNCHER, *words], check=False, **options)


def variables(*options, **run_options):
    job = run([LAUNCHER, *options, "env"], **run_options)
    return dict(re.findall(r"^H5SLUICE_(\w+)=(.*)$", job.stdout, re.MULTILINE))


def executable(path, content):
    path.write_bytes(content)
    path.chmod(0o755)
    return path


@pytest.mark.quick
def test_runs_a_job(tmp_path):
    job = DEBIAN.mpirun(2, LAUNCHER, "--debug", "route", "--report", "--", DEBIAN.compile("field.c"),
                        "out.h5", preload=False, cwd=tmp_path)
    job.assert_routed("/field")
    assert len(job.lines("report")) == 1
    assert_field(tmp_path / "out.h5")


def test_links_neither_hdf5_nor_mpi():
    assert not re.search(r"NEEDED.*(hdf5|mpi)", run(["readelf", "--dynamic", LAUNCHER]).stdout)


def test_becomes_the_program():
    job = run(["sh", "-c", f"""echo $$; exec '{LAUNCHER}' sh -c 'printf "%s\\n" $$ "$@"; exit 7' sh "$@" """,
               "sh", "--help", "", "a b", "--"], check=False)
    shell_id, program_id, *arguments = job.stdout.splitlines()
    assert (job.status, program_id, arguments, job.stderr) == (7, shell_id, ["--help", "", "a b", "--"], "")


@pytest.mark.parametrize("before, after", [
    ("", ""),
    ("libm.so.6", ":libm.so.6"),
    (" libm.so.6 libdl.so.2::", ":libm.so.6:libdl.so.2"),
    (f"libm.so.6:{LIBRARY}:{LIBRARY.parent}/../.libs/libh5sluice.so", ":libm.so.6"),
])
def test_library_comes_first_and_once(before, after):
    job = launch(LAUNCHER, "printenv", "LD_PRELOAD", env={"LD_PRELOAD": before})
    assert job.stdout == f"{LIBRARY}{after}\n"


def test_each_setting_has_an_option():
    defaults = dict(re.findall(r"^H5SLUICE_(\w+) +(\S+)", launch("--show-settings").stdout, re.MULTILINE))
    options = {"--" + name.lower().replace("_", "-"): value for name, value in defaults.items()}
    assert len(defaults) >= 14
    assert variables(*(f"{option}={value}" for option, value in options.items())) == defaults
    assert variables(*(word for pair in options.items() for word in pair), "--") == defaults

    usage = launch("--help")
    assert usage.status == 0 and max(map(len, usage.stdout.splitlines())) <= 80
    assert all(re.search(rf"^  {option}[ \[]", usage.stdout, re.MULTILINE) for option in options)


@pytest.mark.parametrize("options, expected", [
    ([], {}),
    (["--defer", "--report"], {"DEFER": "1", "REPORT": "1"}),
    (["--defer", "true", "--report", "a b.json", "--"], {"DEFER": "true", "REPORT": "a b.json"}),
    (["--report", "env", "--"], {"REPORT": "1"}),
    (["--defer", "true", "--disable", "0", "--report", "out.json"],
     {"DEFER": "true", "DISABLE": "0", "REPORT": "out.json"}),
    (["--report", "out.jsonl"], {"REPORT": "out.jsonl"}),
    (["--report", "/tmp"], {"REPORT": "/tmp"}),
    (["--report", "true", "--"], {"REPORT": "true"}),
    (["--report", "summary", "--defer", "--"], {"DEFER": "1", "REPORT": "summary"}),
    (["--buffer", "1M", "--buffer", "64 mb"], {"BUFFER": "64 mb"}),
    (["--log=a=b"], {"LOG": "a=b"}),
])
def test_option_forms(options, expected):
    assert variables(*options) == expected


def test_show_settings_gives_origins():
    environment = {"H5SLUICE_BUFFER": "1M", "H5SLUICE_OWNER": "writer", "H5SLUICE_THREADS": "lots",
                   "H5SLUICE_DEFER": "1", "H5SLUICE_BUFFR": "1"}
    job = launch("--buffer", "2M", "--show-settings", "--defer=", env=environment)
    shown = {name[len("H5SLUICE_"):]: rest for name, *rest in map(str.split, job.stdout.splitlines())}
    assert job.status == 0
    assert [shown[name] for name in ("BUFFER", "OWNER", "THREADS", "DEFER")] == [
        ["2M", "option"], ["writer", "environment"], ["auto", "default"], ["0", "default"]]
    assert "H5SLUICE_THREADS=lots" in job.stderr and "H5SLUICE_BUFFR" in job.stderr


def test_version():
    assert re.fullmatch(r"h5sluice \d+\.\d+\.\d+ \(for Open MPI\)\n", launch("--version").stdout)


@pytest.mark.parametrize("words, cause", [
    ([], "no program"),
    (["--defer", "--"], "no program"),
    (["--check"], "no program"),
    (["--bufer=1M", "echo"], "unknown option --bufer\n"),
    (["--buf", "1M", "echo"], "unknown option --buf\n"),
    (["-np", "4", "echo"], "unknown option -np\n"),
    (["--\x1b[2J", "echo"], '"--\\x1b[2J"'),
    (["--buffer"], "--buffer needs a value"),
    (["--log", "--", "echo"], "--log needs a value"),
    (["--buffer", "-1", "echo"], "--buffer: -1 is not valid: expected a size"),
    (["--defer=maybe", "echo"], "--defer: maybe is not valid: expected 1, yes"),
    (["--defer", "maybe", "--", "echo"], "--defer: maybe is not valid"),
    (["--report", "out.json"], "no program"),
    (["--compress", "gzip:10", "echo"], "gzip[:0-9]"),
    (["--version=2"], "--version takes no value"),
])
def test_bad_option(words, cause):
    job = launch(*words)
    assert (job.status, job.stdout) == (2, "") and cause in job.stderr


@pytest.mark.parametrize("program, status, cause", [
    ("./missing", 127, "No such file"), ("missing", 127, "command not found"), ("", 127, "command not found"),
    ("orphan", 127, "put ./ before it"), ("./orphan", 127, "interpreter is missing"),
    ("./data", 126, "Permission denied"), ("/", 126, "Is a directory"),
])
def test_program_that_cannot_run(tmp_path, program, status, cause):
    (tmp_path / "data").touch()
    executable(tmp_path / "orphan", b"#!/missing/shell\n")
    job = launch("--", program, cwd=tmp_path, env={"PATH": os.defpath})
    assert job.status == status and cause in job.stderr


def assert_check(program, status, *patterns, **options):
    job = launch("--check", program, **options)
    assert job.status == status and all(re.search(pattern, job.stdout) for pattern in patterns), str(job)


def test_check_served(stack):
    version = ".".join(map(str, stack.version))
    assert_check(stack.compile("field.c"), 0, rf"HDF5: +{version}, parallel, /", r"MPI: +Open MPI v\d+\.\d+",
                 "result: +supported\n")


def test_check_other_mpi():
    assert_check(MPICH.compile("field.c"), 1, r"MPI: +MPICH Version: \d", "cure: .*--with-mpi=mpich")


def test_check_serial_hdf5():
    program = DEBIAN.compile(TESTS / "loading/serial.c",
                             flags=["-Wl,--as-needed", "-l:libhdf5_serial.so.103"])
    assert_check(program, 1, r"HDF5: +1.10.8, serial", "result: +supported with --serial",
                 f"cure: +h5sluice --serial -- {re.escape(str(program))} ")
    assert_check(program, 0, "result: +supported\n", env={"H5SLUICE_SERIAL": 1})


def test_check_static_hdf5():
    flags = ["-s", "-Wl,--as-needed", "-l:libhdf5_openmpi.a", "-Wl,--unresolved-symbols=ignore-all"]
    assert_check(DEBIAN.compile("field.c", flags=flags), 1, "1.10.8, inside the program", "statically linked",
                 "cure: .*-shlib")


def test_check_static_program(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    run(["cc", "-static", "main.c", "-o", "app"], cwd=tmp_path)
    assert_check(tmp_path / "app", 1, "statically linked", "cure: .*dynamically")


def test_check_old_and_missing_hdf5(tmp_path):
    (tmp_path / "main.c").write_text('char about[] = "HDF5 library version: 1.10.6"; int main(void) {}')
    run(["cc", "-shared", "-fPIC", TESTS / "loading/old_hdf5.c", "-o", "libold.so"], cwd=tmp_path)
    run(["cc", "main.c", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", "-lold", "-o", "app"], cwd=tmp_path)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "link").symlink_to("../app")
    assert_check("link", 1, "1.10.6, parallel", "older than 1.10.7",
                 env={"PATH": f"{tmp_path}/bin:{os.defpath}"})
    (tmp_path / "libold.so").unlink()
    assert_check(tmp_path / "app", 1, "missing: libold.so", "cure: .*LD_LIBRARY_PATH")


def test_check_python_without_running_the_script(tmp_path):
    script = executable(tmp_path / "app", f"#!/usr/bin/env {PYTHON}\nopen('ran', 'w')\n".encode())
    (tmp_path / "app.py").write_bytes(script.read_bytes())
    for program in PYTHON, script, "app.py":
        assert_check(program, 0, "module: +h5py", "1.10.8, parallel", cwd=tmp_path, env={"PATH": os.defpath})
    assert not (tmp_path / "ran").exists()


def test_check_cannot_tell(tmp_path):
    assert_check(executable(tmp_path / "job", b"#!/bin/sh\n./app\n"), 3, "this is a script")
    assert_check("true", 3, "loads no HDF5", "--debug route")
    assert_check(executable(tmp_path / "empty", b""), 3, "cannot be read")
    assert_check(tmp_path / "missing", 127)


def test_check_damaged_programs(tmp_path):
    whole = open(shutil.which("true"), "rb").read()
    draw = random.Random(1)
    for _ in range(30):
        damaged = bytearray(whole[:draw.choice([20, 70, 500, len(whole)])])
        for _ in range(4):
            damaged[draw.randrange(16, min(64, len(damaged)))] = draw.randrange(256)
        assert launch("--check", executable(tmp_path / "app", damaged)).status in (1, 3)
