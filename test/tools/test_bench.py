"""h5sluice-bench: what it writes, what it reports, and that it refuses a comparison that would mislead."""
import json
import os
import shutil
import time
import zlib
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

from harness import BUILD, DEBIAN, LIBRARY, SOURCE, run

HERE = Path(__file__).parent
BENCH = BUILD / "tools" / "bench" / "h5sluice-bench"
PATTERNS = ["whole", "split", "one-rank", "tiny", "points", "append", "independent", "history", "reopen",
            "compute"]
READS = ["read-whole", "read-split", "read-all", "read-bands", "read-in-order", "read-at-random"]
HAS_ISAL = "#define HAVE_ISAL" in (BUILD / "config.h").read_text()
WRITERS = ["hdf5", *["isal"] * HAS_ISAL, "libdeflate", "h5sluice", "uncompressed"]
SMALL = ["--size=256K", "--chunk=16K", "--iterations=1", "--no-warm-up"]


def bench(folder, *words, ranks=2, stack=DEBIAN, program=BENCH, preload=False, **options):
    return stack.mpirun(ranks, program, *words, cwd=folder, preload=preload, **options)


def results(folder, *words, **options):
    return json.loads(bench(folder, "--json=-", *words, **options).stdout)


def bench_for(stack):
    if stack is DEBIAN:
        return BENCH
    sources = sorted((SOURCE / "tools" / "bench").glob("*.c")) + [SOURCE / "tools/launcher/preload.c"]
    return stack.compile(*sources, flags=["-O0", "-include", BUILD / "config.h", f"-I{SOURCE}", '-DBINDIR=""',
                                          '-DLIBDIR=""', BUILD / "support" / ".libs" / "libsupport.a",
                                          "-ldeflate", *["-lisal"] * HAS_ISAL])


@pytest.fixture
def inputs(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "input.h5"
    with h5py.File(path, "w") as file:
        file["noise"] = np.random.default_rng(1).integers(0, 1 << 16, (50, 100), dtype="u2").astype(">u2")
        file["records"] = np.array([(i, i / 7) for i in range(999)], "i2, f8")
        file["words"] = ["a", "bc"]
        file["scalar"] = 1
        file.create_dataset("pairs", (9,), [("pair", h5py.string_dtype(), 2)])
    return path


@pytest.mark.quick
def test_every_pattern_is_routed_for_h5sluice_alone(tmp_path):
    """The shape leaves edge chunks, and does not divide among the ranks."""
    job = bench(tmp_path, "--pattern=all", "--shape=3x20x32", "--chunk=2x8x16", "--variables=3", "-n1",
                "--no-warm-up", "--json=-", ranks=3, env={"H5SLUICE_DEBUG": "route"})
    patterns = json.loads(job.stdout)["patterns"]
    assert [each["pattern"] for each in patterns] == PATTERNS + READS
    assert all(each[writer]["correct"] for each in patterns for writer in WRITERS)
    assert [each["pattern"] for each in patterns if each["deferred"]] == ["append", "independent"]

    calls = sum(1 + each["writes"] for each in patterns[:len(PATTERNS)])  # a rehearsal and an iteration
    on_rank_0 = [line["action"] for line in job.lines("route") if line.rank == 0 and "action" in line]
    assert on_rank_0.count("routed") == calls
    assert not list(tmp_path.iterdir())


def test_runs_on_each_hdf5(stack, tmp_path):
    found = results(tmp_path, *SMALL, "--sync", f"--library={LIBRARY}", stack=stack, program=bench_for(stack))
    assert found["hdf5_version"] == "{}.{}.{}".format(*stack.version)
    for pattern in found["patterns"]:
        assert all(pattern[writer]["correct"] for writer in WRITERS)
        assert len({pattern[writer]["file_bytes"] for writer in WRITERS}) == len(WRITERS), "an encoder each"


def test_work_between_steps_is_not_counted(tmp_path):
    start = time.monotonic()
    pattern, = results(tmp_path, "-p", "compute", "--shape=10x8x8", "--chunk=1x8x8", "-n1", "--no-warm-up",
                       "--only=uncompressed", ranks=1)["patterns"]
    assert time.monotonic() - start > pattern["uncompressed"]["seconds"][0][0] + 10 * 0.08


def test_one_thread_is_h5sluice_too(tmp_path):
    pattern, = results(tmp_path, *SMALL, "-p", "whole", "--only=h5sluice,one-thread", ranks=1)["patterns"]
    assert pattern["one-thread"]["correct"] and pattern["hdf5"] is None
    assert pattern["one-thread"]["file_bytes"] == pattern["h5sluice"]["file_bytes"]


def test_writes_through_netcdf(tmp_path):
    found = results(tmp_path, "--netcdf=libnetcdf_mpi.so.19", "-p", "append,history,reopen", "--variables=3",
                    "--shape=3x2x32", "--chunk=1x2x32", "-n1", "--only=hdf5,h5sluice", ranks=3)
    assert [each["writes"] for each in found["patterns"]] == [3, 9, 9]
    assert all(each[writer]["correct"] for each in found["patterns"] for writer in ("hdf5", "h5sluice"))


@pytest.mark.parametrize("kind, element_bytes, least, most", [
    ("packed", 2, 0.8, 1), ("double", 8, 0.7, 0.9), ("rounded", 4, 0.3, 0.45), ("indices", 4, 0, 0.3),
    ("masked", 4, 0.2, 0.4)])
def test_derived_arrays_compress_as_their_kind_does(tmp_path, kind, element_bytes, least, most):
    """Packing over a range that took in the missing value would leave almost nothing to store."""
    with h5py.File(tmp_path / "field.h5", "w") as file:
        values = np.random.default_rng(1).uniform(1, 2, (256, 256))
        values[:16] = -1e34
        file.create_dataset("field", data=values, dtype=">f4").attrs["_FillValue"] = np.float32(-1e34)
    pattern, = results(tmp_path, "-p", "whole", "--shape=256x256", "-n1", "--no-warm-up", "--only=hdf5",
                       f"--derive={kind}", "field.h5", "field", ranks=1)["patterns"]
    assert pattern["raw_bytes"] == values.size * element_bytes
    assert least < pattern["hdf5"]["file_bytes"] / pattern["raw_bytes"] < most


def test_table_json_and_chart_agree_with_the_times(tmp_path):
    job = bench(tmp_path, "-p", "whole", "-s", "8M", "-n", 3, "--debug", "--json=r.json", "--svg=r.svg")
    pattern, = json.loads((tmp_path / "r.json").read_text())["patterns"]
    chart = " ".join(ElementTree.parse(tmp_path / "r.svg").getroot().itertext())
    assert (pattern["raw_bytes"], pattern["chunk"]) == (8 << 20, [16, 64, 256])
    assert "\033" not in job.stdout

    for writer in WRITERS:
        figures = pattern[writer]
        assert np.shape(figures["seconds"]) == (3, 2)
        rates = [pattern["raw_bytes"] / max(ranks) / 1e6 for ranks in figures["seconds"]]
        assert [figures[f"{name}_mb_per_s"] for name in ("min", "average", "max")] == pytest.approx(
            [min(rates), mean(rates), max(rates)], rel=1e-4)
        assert figures["speedup"] * pattern["hdf5"]["average_mb_per_s"] == pytest.approx(mean(rates), 1e-4)
        assert f"{figures['speedup']:.2f}x" in job.stdout
        assert figures["memory_growth_bytes"] < figures["peak_memory_bytes"]
    assert job.stdout.count("    iteration ") == 3 * len(WRITERS)
    assert f"{pattern['h5sluice']['speedup']:.1f}×" in chart
    assert pattern["hdf5"]["file_bytes"] < pattern["raw_bytes"] < pattern["uncompressed"]["file_bytes"]


def test_memory_is_measured_for_each_writer(tmp_path):
    """HDF5 holds all of a rank's chunks at once. The uncompressed write comes later and needs no copy."""
    pattern, = results(tmp_path, "-p", "whole", "-s", "32M", "-n", 1, "-f", "gzip:0",
                       "--only=hdf5,uncompressed", ranks=2)["patterns"]
    assert pattern["hdf5"]["memory_growth_bytes"] > 12 << 20  # of 16 MiB; the kernel's count is not exact
    assert pattern["uncompressed"]["peak_memory_bytes"] < pattern["hdf5"]["peak_memory_bytes"]


def test_repeating_an_input_does_not_make_it_compressible(tmp_path, inputs):
    with h5py.File(inputs) as file:
        noise = file["noise"][:].tobytes()
    assert len(zlib.compress(noise * 2)) < 1.1 * len(noise), "a repeat within a chunk would show"
    for pattern in results(tmp_path, "-s", "200K", "-n", 1, "-f", "gzip:6", inputs, "noise")["patterns"]:
        assert pattern["hdf5"]["file_bytes"] > pattern["raw_bytes"] > 10 * len(noise)


def test_odd_names_and_compound_types(tmp_path, inputs):
    odd = tmp_path / 'a "b" <c> & \\ é\u2028\n.h5'
    shutil.copy(inputs, odd)
    found = results(tmp_path, "-s", "64K", "-n", 1, "--svg=r.svg", odd, "records", ranks=1)
    assert found["input_file"] == str(odd)
    assert found["patterns"][0]["h5sluice"]["correct"]
    assert "<c> &" in "".join(ElementTree.parse(tmp_path / "r.svg").getroot().itertext())


def test_wrong_values_fail(tmp_path):
    damage = DEBIAN.compile(HERE / "flip_written_byte.c", flags=["-D_GNU_SOURCE", "-shared", "-fPIC"])
    job = bench(tmp_path, *SMALL, "-p", "whole", "--only=hdf5", preload=[damage], check=False)
    assert job.status == 1
    assert "WRONG" in job.stdout and "did not hold the values" in job.stderr


@pytest.mark.quick
def test_refuses_to_compare_hdf5_with_itself(tmp_path):
    job = bench(tmp_path, *SMALL, env={"H5SLUICE_MIN_BYTES": "1G"}, check=False)
    assert job.status == 1
    assert "h5sluice does not route this write" in job.stderr
    assert "MB/s" not in job.stdout
    assert not list(tmp_path.iterdir())


def test_baseline_can_run_without_the_library(tmp_path):
    found = results(tmp_path, *SMALL, "--only=hdf5 uncompressed")
    assert found["library"] is None and found["patterns"][0]["uncompressed"]["correct"]
    assert found["patterns"][0]["h5sluice"] is None


def test_uses_a_library_that_is_already_preloaded(tmp_path):
    found = results(tmp_path, *SMALL, preload=True, settings={"DISABLE": 1, "DEFLATE": "zlib"})
    assert Path(found["library"]) == LIBRARY.resolve()
    assert found["settings"] == "H5SLUICE_DEFLATE=zlib"


def test_finds_the_library_in_a_moved_installation(tmp_path):
    prefix = tmp_path / "a prefix"
    for folder, file in ("bin", BENCH), ("lib", LIBRARY):
        (prefix / folder).mkdir(parents=True)
        shutil.copy(file, prefix / folder)
    found = results(tmp_path, *SMALL, program=prefix / "bin" / BENCH.name)
    assert Path(found["library"]).parent == prefix / "lib"


def test_hdf5_alone_is_never_lent_our_codec(tmp_path):
    job = bench(tmp_path, *SMALL, "-f", "shuffle+lz4", "--json=r.json", env={"HDF5_PLUGIN_PATH": tmp_path})
    assert "HDF5 alone lacks this codec" in job.stdout
    for pattern in json.loads((tmp_path / "r.json").read_text())["patterns"]:
        assert pattern["hdf5"] is None and pattern["h5sluice"]["speedup"] is None
        assert pattern["h5sluice"]["correct"]


def test_hdf5_alone_uses_the_lz4_plugin(tmp_path):
    plugin = next(Path("/usr/lib").glob("*/hdf5/serial/plugins/libh5lz4.so"), None)
    if not plugin:
        pytest.skip("hdf5-filter-plugin is not installed")
    pattern = results(tmp_path, *SMALL, "-f", "shuffle+lz4", env={"HDF5_PLUGIN_PATH": plugin.parent})
    for writer in "hdf5", "h5sluice":
        figures = pattern["patterns"][0][writer]
        assert figures["correct"] and figures["file_bytes"] < 256 << 10


def test_table_that_cannot_be_written_fails(tmp_path):
    job = bench(tmp_path, "-c", 'exec "$@" >/dev/full', "sh", BENCH, *SMALL, "--only=hdf5", program="sh",
                ranks=1, check=False, env={"OMPI_MCA_odls_base_sigkill_timeout": 0})
    assert job.status == 1 and "cannot write the table" in job.stderr


def test_only_the_first_rank_gives_help(tmp_path):
    assert bench(tmp_path, "--help").stdout.count("Usage:") == 1


def test_forwarded_calls(tmp_path):
    calls = results(tmp_path, "--forwarded-calls")["forwarded_calls"]
    assert {call["call"].split()[0].rstrip(",") for call in calls} == {
        "H5Dwrite", "H5Dread", "H5Oopen", "MPI_File_write_at"}
    assert all(call["direct_ns"] > 0 and call["wrapped_ns"] > 0 for call in calls)


@pytest.mark.quick
@pytest.mark.parametrize("words, cause", [
    ("--frobnicate", "--frobnicate is not an option"),
    ("-xs1M", "-x is not an option"),
    ("--size", "--size needs a value"),
    ("--sync=1", "--sync takes no value"),
    ("--json=- --svg=-", "need a file each"),
    ("--size=-1", "--size -1 is not valid"),
    ("--pattern=whole,", "expected one of whole, split"),
    ("--chunk=16x0", "--chunk 16x0 is not valid"),
    ("--shape=1x1x1x1x1x1x1x1x1", "up to 8 lengths"),
    ("--filters=shuffle", "--filters shuffle is not valid"),
    ("--iterations=0", "from 1 to 10000"),
    ("--derive=half", "expected one of packed, double"),
    ("--only=libdeflate -f lz4", "stands in only for gzip"),
    ("--only=one-thread", "needs h5sluice"),
    ("--size=1M --shape=4x4", "not both"),
    ("only-a-file", "a FILE and a DATASET"),
    ("--library=/no/such/file", "No such file"),
    ("--library=/dev/null", "did not load"),
])
def test_bad_option(words, cause):
    job = run([BENCH, *words.split()], check=False)
    assert (job.status, job.stdout) == (2, "")
    assert cause in job.stderr


@pytest.mark.parametrize("words, cause", [
    ("missing.h5 x", "No such file"),
    ("classic.nc x", "nccopy -k nc4"),
    ("input.h5 missing", "has no dataset missing"),
    ("input.h5 words", "variable-length"),
    ("input.h5 pairs", "variable-length"),
    ("input.h5 noise --svg=./input.h5", "would overwrite the input"),
    ("input.h5 scalar", "not an array"),
    ("input.h5 noise --chunk=1M", "would repeat the input"),
    ("input.h5 noise --derive=packed", "32-bit floats"),
    ("--netcdf=libm.so.6", "only the patterns append"),
    ("--netcdf=libm.so.6 -p reopen", "without nc_create_par"),
    ("--shape=8x8 --chunk=2x2x2", "does not fit"),
    ("--shape=99999999999x99999999999", "too large"),
    ("--directory=missing", "cannot write in missing"),
    ("--json=missing/r.json", "cannot write missing/r.json"),
])
def test_bad_input_is_named_once(inputs, words, cause):
    (inputs.parent / "classic.nc").write_bytes(b"CDF\1" + bytes(28))
    job = bench(inputs.parent, *words.split(), check=False, env={"OMPI_MCA_odls_base_sigkill_timeout": 0})
    assert (job.status, job.stdout, job.stderr.count(cause)) == (2, "", 1)
    assert sorted(os.listdir(inputs.parent)) == ["classic.nc", "input.h5"]


@pytest.mark.quick
def test_help_and_manual_name_the_same_options_and_patterns():
    assert run([BENCH, "--version"]).stdout.startswith("h5sluice-bench ")
    words = run([BENCH, "--help"]).stdout.split()
    manual = (SOURCE / "tools" / "bench" / "h5sluice-bench.1").read_text().replace("\\-", "-").split()
    assert {word for word in words if word.startswith("--")} == {w for w in manual if w.startswith("--")}
    assert set(PATTERNS) <= set(words) & set(manual)
