"""H5SLUICE_COMPRESS: programs that never asked for compression get it, and still work."""
import ctypes
from pathlib import Path

import h5py
import numpy
import pytest

from harness import BUILD, DEBIAN, HDF5_1_14, LIBRARY, PYTHON, assert_file_routed, run
from harness.scripts import script

HERE = Path(__file__).parent
DEFLATE, SHUFFLE, FLETCHER32, LZ4, ZSTD = 1, 2, 3, 32004, 32015


def run_case(folder, case, stack=DEBIAN, ranks=2, report=True, **settings):
    return stack.mpirun(ranks, stack.compile(HERE / "compress_cases.c"), case, "out.h5", cwd=folder,
                        report=report, settings={"COMPRESS": "shuffle+gzip:4"} | settings)


def filters_of(dataset):
    creation = dataset.id.get_create_plist()
    return [creation.get_filter(i)[0] for i in range(creation.get_nfilters())]


def assert_ramp(dataset):
    numpy.testing.assert_array_equal(dataset[...], numpy.arange(dataset.size).reshape(dataset.shape))


def assert_finished(path, filters):
    with h5py.File(path) as file:
        assert (file["grid"].shape, file["series"].shape) == ((600, 1000), (20, 1000))
        for dataset in file["grid"], file["series"]:
            assert filters_of(dataset) == filters
            assert_ramp(dataset)
        assert file["grid"].id.get_storage_size() < file["grid"].nbytes / 2
    assert not list(path.parent.glob("*.h5sluice"))


def test_start_and_restart(tmp_path, any_stack):
    job = run_case(tmp_path, "start", any_stack, ranks=3, report=False, DEBUG="route")
    job.assert_routed("/grid", "/series", mode="deferred")
    assert job.lines("route", dataset="/series", compress="yes", chunk="4x250")
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["grid"][301:] == -7).all()
        assert file["grid"].compression_opts == 4 and file["series"].chunks == (4, 250)

    run_case(tmp_path, "restart", any_stack).assert_routed("/grid", "/series", mode="deferred")
    assert_finished(tmp_path / "out.h5", [SHUFFLE, DEFLATE])


@pytest.mark.parametrize("pipeline, filters", [
    pytest.param("shuffle+lz4", [SHUFFLE, LZ4], marks=pytest.mark.quick),
    ("fletcher32 + GZIP:1", [DEFLATE, FLETCHER32]),
    ("shuffle+lz4+fletcher32", [SHUFFLE, LZ4, FLETCHER32]),
])
def test_pipelines(tmp_path, pipeline, filters):
    for case in "start", "restart":
        run_case(tmp_path, case, COMPRESS=pipeline).assert_routed("/grid", "/series", mode="deferred")
    assert_finished(tmp_path / "out.h5", filters)


def test_a_dataset_beyond_an_external_link_is_left_alone(tmp_path, stack):
    job = run_case(tmp_path, "link", stack, report=False, DEBUG="route")
    assert job.lines("route", compress="no", reason="external-link")
    with h5py.File(tmp_path / "other.h5") as file:
        assert filters_of(file["beyond"]) == []
        assert_ramp(file["beyond"])


def test_one_rank_reads_alone_under_collective_metadata_reads(tmp_path, stack):
    run_case(tmp_path, "alone", stack).assert_routed("/alone", mode="deferred")
    with h5py.File(tmp_path / "out.h5") as file:
        assert filters_of(file["alone"]) == [SHUFFLE, DEFLATE]
        assert_ramp(file["alone"])


def test_nothing_is_compressed_if_journals_have_nowhere_to_go(tmp_path):
    (tmp_path / "out.h5.h5sluice").touch()
    job = DEBIAN.mpirun(2, "env", "TMPDIR=missing", DEBIAN.compile(HERE / "compress_cases.c"), "start",
                        "out.h5", cwd=tmp_path, settings={"COMPRESS": "gzip", "DEBUG": "route"})
    assert job.lines("route", dataset="/grid", compress="no", reason="cannot-defer")
    with h5py.File(tmp_path / "out.h5") as file:
        assert filters_of(file["series"]) == []
        assert_ramp(file["series"])


def test_zstandard_is_read_back_through_the_preload(tmp_path):
    if "#define HAVE_ZSTD" not in (BUILD / "config.h").read_text():
        pytest.skip("built without Zstandard")
    for case in "start", "restart":
        run_case(tmp_path, case, COMPRESS="shuffle+zstd:5").assert_routed("/grid", "/series", mode="deferred")
    with h5py.File(tmp_path / "out.h5") as file:
        assert filters_of(file["grid"]) == [SHUFFLE, ZSTD]
        assert file["grid"].id.get_create_plist().get_filter(1)[2] == (5,)
    source = "import h5py; print(list(h5py.File('out.h5')['grid'][...].flat) == list(range(600000)))"
    assert run([PYTHON, "-c", source], cwd=tmp_path, env={"LD_PRELOAD": LIBRARY}).stdout == "True\n"


def test_restart_without_the_setting_fails_and_names_the_cure(tmp_path):
    run_case(tmp_path, "start")
    job = DEBIAN.mpirun(2, DEBIAN.compile(HERE / "compress_cases.c"), "restart", "out.h5", cwd=tmp_path,
                        check=False)
    assert job.status != 0 and "H5SLUICE_DEFER" in job.stderr


def test_chunk_shapes(tmp_path, stack):
    run_case(tmp_path, "shapes", stack, report=False)
    assert_file_routed(tmp_path / "out.h5", "/at", "/early", "/cube", "/wide", "/tall", "/anonymous")
    with h5py.File(tmp_path / "out.h5") as file:
        for name, dataset in file.items():
            assert_ramp(dataset)
            assert filters_of(dataset) == ([] if name == "below" else [SHUFFLE, DEFLATE]), name
        assert {name: dataset.chunks for name, dataset in file.items()} == {
            "below": None, "at": (262144,), "anonymous": (262144,), "early": (131072,), "wide": (1, 262144),
            "cube": (1, 101, 103), "rows": (1, 5000), "thin": (4, 30, 40),
            "tall": (65536, 3), "square": (256, 1024), "tensors": (25000, 3, 3)}


def test_a_flush_after_each_step_filters_each_byte_once(tmp_path):
    [report] = run_case(tmp_path, "steps").report
    [figures] = report["datasets"]
    assert figures["chunks_stored"] * figures["chunk_bytes"] == figures["bytes_in"]
    with h5py.File(tmp_path / "out.h5") as file:
        assert_ramp(file["steps"])


def modes_of(job, dataset):
    return {line["mode"] for line in job.lines("route", dataset=dataset, action="routed")}


@pytest.mark.parametrize("defer", [0, 1])
def test_only_large_dense_collective_writes_go_straight_to_the_file(tmp_path, stack, defer):
    """The straight write to /after replaces zeros that are still pending."""
    job = run_case(tmp_path, "routes", stack, report=False, DEBUG="route", DEFER=defer, WAIT="60s")
    straight = "deferred" if defer else "collective"
    assert modes_of(job, "/large") == {straight}
    assert modes_of(job, "/small") == modes_of(job, "/sparse") == {"deferred"}
    assert modes_of(job, "/after") == {"deferred", straight}
    with h5py.File(tmp_path / "out.h5") as file:
        for dataset in file.values():
            assert_ramp(dataset)


def test_a_rank_may_skip_a_collective_write(tmp_path, stack):
    job = run_case(tmp_path, "skipped", stack, ranks=3, report=False, DEBUG="route", WAIT="100ms")
    assert modes_of(job, "/skipped") == {"deferred"}
    with h5py.File(tmp_path / "out.h5") as file:
        assert_ramp(file["skipped"])


def test_a_large_chunk_keeps_the_programs_shape_and_comment(tmp_path):
    script(tmp_path, """
        with shared("a.h5", "w") as f:
            d = f.create_dataset("d", (2400, 1000), "i4", chunks=(2400, 1000))
            d[part(2400)] = np.arange(2400000).reshape(2400, 1000)[part(2400)]
            f.flush()
            assert d.id.get_chunk_info(0).size == d.nbytes
    """, {"COMPRESS": "shuffle+gzip:1"}, ranks=2)
    with h5py.File(tmp_path / "a.h5") as file:
        assert (file["d"].chunks, filters_of(file["d"])) == ((2400, 1000), [SHUFFLE, DEFLATE])
        assert not file.id.get_comment(b"d")
        assert_ramp(file["d"])


def test_a_dataset_that_was_split_is_plain_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("d", data=numpy.arange(800).reshape(100, 8), chunks=(4, 8), compression="gzip")
        file.id.set_comment(b"d", b"h5sluice: chunks of 40x8 are stored as 4x8\n")
    script(tmp_path, """
        d = h5py.File("a.h5")["d"]
        assert d.chunks == (4, 8) and d.id.get_chunk_info(24).size > 0 and d[99, 7] == 799
    """, {})


def read_as_zstandard_plugins_do(dataset):
    _, stored = dataset.id.read_direct_chunk((0,))
    raw = ctypes.create_string_buffer(int(dataset.nbytes))
    zstd = ctypes.CDLL("libzstd.so.1")
    decoded = zstd.ZSTD_decompress(raw, ctypes.c_size_t(len(raw)), stored, ctypes.c_size_t(len(stored)))
    assert decoded == len(raw)
    return numpy.frombuffer(raw, dataset.dtype)


@pytest.mark.parametrize("pipeline", ["shuffle+gzip:4", "gzip:1+fletcher32", "shuffle+lz4", "zstd"])
def test_overwriting_at_each_opening_does_not_grow_the_file_without_bound(tmp_path, pipeline):
    if pipeline == "zstd" and "#define HAVE_ZSTD" not in (BUILD / "config.h").read_text():
        pytest.skip("built without Zstandard")
    run_case(tmp_path, "overwrite", report=False, COMPRESS=pipeline)
    with h5py.File(tmp_path / "out.h5") as file:
        assert (tmp_path / "out.h5").stat().st_size < 2 * sum(dataset.nbytes for dataset in file.values())
        for dataset in file["whole"], file["shared"]:
            assert dataset.id.get_storage_size() > dataset.nbytes / 2, "the ramp should have been padded"
            assert_ramp(read_as_zstandard_plugins_do(dataset) if pipeline == "zstd" else dataset)


@pytest.mark.parametrize("pipeline, filters", [("gzip", [DEFLATE]), ("shuffle+lz4", [SHUFFLE, LZ4])])
def test_raw_chunks_written_directly(tmp_path, pipeline, filters):
    run_case(tmp_path, "direct", COMPRESS=pipeline).assert_routed("/direct", mode="deferred")
    with h5py.File(tmp_path / "out.h5") as file:
        assert filters_of(file["direct"]) == filters
        assert_ramp(file["direct"])


def test_what_is_left_alone_and_why(tmp_path, stack):
    job = run_case(tmp_path, "left-alone", stack, report=False, COMPRESS_MIN_BYTES=0, DEBUG="route")
    reasons = {line["dataset"]: line["reason"] for line in job.lines("route", compress="no")}
    assert set(reasons) == {"/compact", "/external", "/virtual", "/filtered", "/text", "/record",
                            "/reference", "/null", "/empty", "/scalar"}
    for name in "compact", "external", "virtual", "filtered":
        assert name in reasons[f"/{name}"]
    assert reasons["/text"] == reasons["/record"] == "variable-length"
    with h5py.File(tmp_path / "out.h5") as file:
        assert [name for name in file if file[name].chunks] == ["filtered"]
        assert filters_of(file["filtered"]) == [FLETCHER32]


@pytest.mark.parametrize("name, value", [("DISABLE", 1), ("MIN_BYTES", "1G"), ("COMPRESS_MIN_BYTES", "1G")])
def test_what_would_not_be_routed_is_not_compressed(tmp_path, name, value):
    run_case(tmp_path, "shapes", report=False, **{name: value})
    with h5py.File(tmp_path / "out.h5") as file:
        for dataset in file.values():
            assert dataset.chunks is None
            assert_ramp(dataset)


def start_and_restart(folder, *command):
    for case in "start", "restart":
        job = DEBIAN.mpirun(2, *command, case, "out.h5", cwd=folder, report=True,
                            settings={"COMPRESS": "shuffle+gzip:4"})
        job.assert_routed("/grid", "/series", mode="deferred")
    assert_finished(folder / "out.h5", [SHUFFLE, DEFLATE])


def test_h5py(tmp_path):
    start_and_restart(tmp_path, PYTHON, HERE / "compress_h5py.py")


def test_netcdf(tmp_path):
    start_and_restart(tmp_path, DEBIAN.compile(HERE / "compress_netcdf.c", flags=DEBIAN.netcdf_flags()))
    assert "19998, 19999 ;" in run(["ncdump", "-v", "series", tmp_path / "out.h5"]).stdout


@pytest.mark.parametrize("options", ["", "-C -c", "-I", "-g -e 1K -B 128 -x 512 -X 512"],
                         ids=["independent", "collective-chunked", "interleaved", "2d"])
def test_h5perf(tmp_path, options):
    """With "-D v", h5perf checks each byte that it reads back."""
    job = HDF5_1_14.mpirun(2, HDF5_1_14.prefix / "bin" / "h5perf", "-A", "phdf5", "-p", 2, "-P", 2, "-i", 1,
                           "-e", "2M", "-B", "64K", "-x", "256K", "-X", "256K", "-D", "v", *options.split(),
                           cwd=tmp_path, settings={"COMPRESS": "shuffle+lz4"}, env={"HDF5_NOCLEANUP": 1},
                           report=True)
    job.assert_routed(mode=None if "-C" in options else "deferred")
    assert "Read (1 iteration" in job.stdout and "failed" not in (job.stdout + job.stderr).lower()
    [path] = tmp_path.glob("*.h5")
    with h5py.File(path) as file:
        [dataset] = file.values()
        assert filters_of(dataset) == [SHUFFLE, LZ4] and dataset[...].all()
