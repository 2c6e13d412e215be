"""The library as a guest in other people's processes: what it exports, needs and disturbs."""
import ctypes
import ctypes.util
import re
from pathlib import Path

import h5py
import numpy
import pytest

from harness import BUILD, DEBIAN, HDF5_1_14, HDF5_2, LIBRARY, MPICH, PYTHON, run
from harness.field import FIELD, assert_field, assert_field_routed

HERE = Path(__file__).parent
MODULE = ["-shared", "-fPIC"]
SERIAL = ["-Wl,--as-needed", "-l:libhdf5_serial.so.103"]
EAGER = {"H5SLUICE_DEFER": 1, "H5SLUICE_COMPRESS": "lz4", "H5SLUICE_COMPRESS_MIN_BYTES": 0,
         "H5SLUICE_REPORT": 1}
ROUTE_LOG = {"DEBUG": "route"}
LZ4, ZSTD = 32004, 32015


def symbols(which):
    lines = run(["nm", "--dynamic", which, LIBRARY]).stdout.splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines}


def reasons(job):
    return {line.get("reason") for line in job.lines("route") if "action" in line}


@pytest.mark.quick
def test_exports_only_wrappers_and_recovery():
    exported = symbols("--defined-only")
    assert {"H5Dwrite", "MPI_File_write_at"} <= exported
    assert {name for name in exported if not re.fullmatch(r"H5[A-Z]?[a-z]\w*|P?MPI_File_\w+", name)} == {
        "h5sluice_recover", "__gmon_start__"}


@pytest.mark.quick
def test_needs_only_the_c_library():
    foreign = r"H5|P?MPI|ompi|LZ4|ZSTD|isal|libdeflate|deflate|inflate|compress|adler32"
    assert {name for name in symbols("--undefined-only") if re.match(foreign, name)} == set()
    needed = re.findall(r"NEEDED.*\[(lib\w+|ld)", run(["readelf", "--dynamic", LIBRARY]).stdout)
    assert set(needed) <= {"libc", "libdl", "libm", "libpthread", "ld"}


@pytest.mark.quick
def test_no_constructor_asks_the_processor():
    """libgcc's costs every program, even one that never uses HDF5."""
    assert "cpu_indicator_init" not in run(["nm", LIBRARY]).stdout


@pytest.mark.quick
def test_silent_in_a_shell(tmp_path):
    noisy = {"H5SLUICE_DEBUG": "all", "H5SLUICE_LOG": "log", "H5SLUICE_TYPO": 1, "H5SLUICE_BUFFER": "lots"}
    command = ["sh", "-c", "ls /proc/self/fd /proc/self/task | wc -l"]
    job = run(command, env={"LD_PRELOAD": LIBRARY, "LD_BIND_NOW": 1} | EAGER | noisy, cwd=tmp_path)
    assert (job.stdout, job.stderr) == (run(command).stdout, "") and not list(tmp_path.iterdir())


def test_preloaded_into_mpirun_itself(tmp_path, stack):
    job = stack.mpirun(2, stack.compile("field.c"), "out.h5", cwd=tmp_path, preload=False,
                       env={"LD_PRELOAD": LIBRARY, "H5SLUICE_DEBUG": "route"})
    job.assert_routed("/field")
    assert len(job.stderr.splitlines()) == 4
    assert_field(tmp_path / "out.h5")


@pytest.mark.parametrize("settings", [{}, EAGER], ids=["default", "eager"])
def test_threads_on_serial_hdf5(tmp_path, settings):
    job = run([DEBIAN.compile(HERE / "serial.c", flags=SERIAL), "out"], cwd=tmp_path,
              env={"LD_PRELOAD": LIBRARY} | settings)
    assert (job.stdout, job.besides_serial_hint()) == ("ok\n", "")


def test_serial_h5py(tmp_path):
    script = "import h5py; h5py.File('out.h5', 'w')['d'] = range(1000); print(h5py.get_config().mpi)"
    job = run([PYTHON, "-c", script], cwd=tmp_path, env={"LD_PRELOAD": LIBRARY} | EAGER)
    assert (job.stdout, job.besides_serial_hint()) == ("False\n", "")
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["d"].chunks is None and list(file["d"]) == list(range(1000))


def test_parallel_hdf5_without_mpi_init(tmp_path):
    job = run([HDF5_1_14.require().prefix / "bin" / "h5mkgrp", "out.h5", "group"], cwd=tmp_path,
              env={"LD_PRELOAD": LIBRARY} | EAGER)
    assert job.besides_serial_hint() == ""
    with h5py.File(tmp_path / "out.h5") as file:
        assert list(file) == ["group"]


@pytest.mark.parametrize("settings", [{}, {"DEFER": 1, "COMPRESS": "lz4", "REPORT": "report.json"}], ids=str)
def test_forwarded_calls_are_unchanged(tmp_path, stack, settings):
    program = stack.compile(HERE / "forwarded.c")
    stack.mpirun(1, program, "alone", preload=False, cwd=tmp_path)
    job = stack.mpirun(1, program, "preloaded", settings=settings | ROUTE_LOG, cwd=tmp_path)
    alone = (tmp_path / "alone").read_text()
    assert "failed, errno 2, handler 1" in alone
    assert (tmp_path / "preloaded").read_text() == alone
    assert "not-mpio" in reasons(job) and not job.lines(action="routed")
    assert {line.category for line in job.lines() if "H5SLUICE_SERIAL" not in line} == {"route"}


@pytest.mark.parametrize("stack", [HDF5_1_14, HDF5_2], ids=repr)
def test_pass_through_connector_is_forwarded(tmp_path, stack):
    job = stack.mpirun(2, stack.compile("field.c"), "out.h5", cwd=tmp_path, settings=ROUTE_LOG,
                       env={"HDF5_VOL_CONNECTOR": "pass_through under_vol=0;under_info={}"})
    assert {line["action"] for line in job.lines("route")} == {"forwarded"}
    assert_field(tmp_path / "out.h5")


def open_modules(folder, stack, *modules):
    run(["cc", HERE / "opener.c", "-ldl", "-o", folder / "opener"])
    job = stack.mpirun(2, "./opener", "out.h5", *modules, cwd=folder)
    assert not job.lines("warning")
    assert_field_routed(folder / "out.h5")
    return job


def test_hdf5_loaded_privately(tmp_path, stack):
    open_modules(tmp_path, stack, stack.compile("field.c", flags=MODULE))


@pytest.mark.parametrize("order", [1, -1], ids=["serial-first", "parallel-first"])
@pytest.mark.parametrize("stack", [DEBIAN, HDF5_1_14], ids=repr)
def test_two_hdf5_libraries(tmp_path, stack, order):
    """Not conda's 2.x, which cannot load once Debian's serial HDF5 has brought an older OpenSSL."""
    modules = [DEBIAN.compile(HERE / "serial.c", flags=MODULE + SERIAL),
               stack.compile("field.c", flags=MODULE)]
    assert open_modules(tmp_path, stack, *modules[::order]).stdout == "ok\nok\n"


@pytest.mark.parametrize("defer", [0, 1])
def test_hdf5_closed_and_restarted(tmp_path, stack, defer):
    names = ["1.h5", "2.h5", "3.h5"]
    job = stack.mpirun(2, stack.compile("field.c"), *names, cwd=tmp_path,
                       settings={"DEFER": defer} | ROUTE_LOG)
    assert len(job.lines("route", action="routed")) == len(job.stderr.splitlines()) == 12
    for name in names:
        assert_field(tmp_path / name)


def test_conda_program_keeps_its_zlib(tmp_path):
    program = HDF5_1_14.compile("field.c", HERE / "mapped.c", flags=["-D_GNU_SOURCE"])
    job = HDF5_1_14.mpirun(1, program, "out.h5", cwd=tmp_path, settings={"DEFLATE": "zlib"}, report=True)
    job.assert_routed("/field")
    [zlib] = [path for path in job.stdout.splitlines() if "/libz.so" in path]
    assert zlib.startswith(str(HDF5_1_14.prefix))


@pytest.mark.parametrize("threshold", [0, 1000], ids=["linked-chunk", "multi-chunk"])
@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_beside_a_profiler(tmp_path, order, threshold):
    libraries = [DEBIAN.compile(HERE / "profiler.c", flags=MODULE), LIBRARY][::order]
    job = DEBIAN.mpirun(2, DEBIAN.compile("field.c"), "out.h5", cwd=tmp_path, preload=libraries,
                        settings={"DEBUG": "io", "LINK_THRESHOLD": threshold})
    assert_field_routed(tmp_path / "out.h5")

    opens, closes, written = zip(*(map(int, line.split()) for line in job.stdout.splitlines()))
    assert opens == closes == (1, 1)
    assert sum(written) > sum(int(line["bytes"]) for line in job.lines("io")) > 0


@pytest.mark.parametrize("program_stack, build_stack, cure",
                         [(MPICH, DEBIAN, "mpich"), (DEBIAN, MPICH, "openmpi")],
                         ids=["under-mpich", "under-open-mpi"])
def test_build_for_the_other_mpi(tmp_path, program_stack, build_stack, cure):
    job = program_stack.mpirun(2, program_stack.compile("field.c"), "first.h5", "out.h5", cwd=tmp_path,
                               preload=[build_stack.require().library],
                               settings={"DEFER": 1, "REPORT": 1} | ROUTE_LOG)
    [warning] = job.lines("warning")
    assert f"--with-mpi={cure}" in warning.text and reasons(job) == {"unsupported-library"}
    assert_field(tmp_path / "out.h5")


def write_without_plugins(folder, stack, filter_id):
    """The second file shows that the filter is registered again after H5close."""
    program = stack.compile("field.c", flags=[f"-DFILTER={filter_id}"])
    options = dict(cwd=folder, env={"HDF5_PLUGIN_PATH": folder / "no-plugins"})
    assert stack.mpirun(1, program, "out.h5", preload=False, check=False, **options).status != 0
    stack.mpirun(2, program, "first.h5", "out.h5", report=True, **options).assert_routed("/field")


def test_lz4_where_hdf5_has_none(tmp_path, stack):
    write_without_plugins(tmp_path, stack, LZ4)
    assert_field(tmp_path / "out.h5")


def test_zstandard_where_hdf5_has_none(tmp_path, stack):
    if "#define HAVE_ZSTD" not in (BUILD / "config.h").read_text():
        pytest.skip("built without Zstandard")
    write_without_plugins(tmp_path, stack, ZSTD)
    with h5py.File(tmp_path / "out.h5") as file:
        mask, frame = file["field"].id.read_direct_chunk((32, 128))

    planes = numpy.zeros((4, 32 * 128), "u1")
    size = ctypes.c_size_t
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    assert zstd.ZSTD_decompress(planes.ctypes, size(planes.size), frame, size(len(frame))) == planes.size
    assert mask == 0 and planes.T.tobytes() == FIELD[32:64, 128:256].tobytes()
