"""Each kind of advice is followed, as h5sluice-report prints it, and has to improve what it is about."""
import re
import textwrap

import h5py
import pytest

from harness import BUILD, run
from harness.reports import files_in
from harness.scripts import script

TOOL = BUILD / "tools" / "report" / "h5sluice-report"

TOGETHER = """
def together(steps, shape, **creation):
    with shared("out.h5", "w") as f:
        d = f.create_dataset("d", shape, "f4", **creation)
        values = field(*shape)
        for selection in steps:
            with d.collective:
                d[selection] = values[selection]
"""
ALONE = """
def alone(values, name="out.h5", path="d", **creation):
    with h5py.File(name, "w") as f:
        f.create_dataset(path, data=values, **creation)
    os.rename(name, "out.h5")
noise = np.random.default_rng(1).integers(0, 2**32, 2**20 + 2**18, "u4")
"""


def play(folder, text, ranks=None, **settings):
    """Gives the report's one dataset, with the size of the file."""
    (folder / "report").unlink(missing_ok=True)
    job = script(folder, (TOGETHER if ranks else ALONE) + textwrap.dedent(text),
                 {"SERIAL": 1, "REPORT": "report"} | settings, ranks)
    assert not job.lines("warning"), str(job)
    dataset = files_in(folder / "report")[-1]["datasets"][0]
    kinds = [advice["kind"] for advice in dataset["advice"]]
    return dataset | {"file_bytes": (folder / "out.h5").stat().st_size, "kinds": kinds}


def paste(folder):
    """The settings that the printed lines amount to."""
    lines = re.findall(r"^      (\S.*)", run([TOOL, "report"], cwd=folder).stdout.partition("Would")[2], re.M)
    (folder / "rules").write_text("".join(f"{line}\n" for line in lines if not line.startswith("export ")))
    exported = " ".join(line for line in lines if line.startswith("export "))
    return {"RULES": "rules"} | dict(re.findall(r"H5SLUICE_(\w+)=(\S+)", exported))


@pytest.mark.parametrize("kind, figure, factor, ranks, settings, text", [
    ("uncompressed", "file_bytes", 0.9, None, {}, "alone(field(1000, 1000))"),
    ("uncompressed", "file_bytes", 0.9, None, {}, "alone(field(100, 1000))"),
    ("unshuffled", "file_bytes", 0.95, None, {}, 'alone(field(1000, 1000), compression="gzip")'),
    ("unshuffled", "file_bytes", 0.95, 2, {}, 'together([part(999)], (999, 999), compression="gzip")'),
    ("small-chunks", "chunks_stored", 0.01, None, {}, "alone(field(1000, 1000), chunks=(1, 100), **GZIP)"),
    ("small-chunks", "chunks_stored", 0.1, 2, {},
     "together([2 * i + rank for i in range(20)], (40, 5000), chunks=(1, 100), **GZIP)"),
    ("large-chunks", "chunk_bytes", 0.2, None, {}, "alone(field(3000, 1000), chunks=(3000, 1000), **GZIP)"),
    ("rewritten", "chunks_stored", 0.1, 2, {},
     "together([(i, part(999)) for i in range(16)], (16, 999), chunks=(16, 500), **GZIP)"),
    ("imbalance", "imbalance", 0.6, 2, {}, "together([rank], (2, 2**20), chunks=(2, 2**20), **GZIP)"),
    ("imbalance", "imbalance", 0.7, 2, {"OWNER": "writer"},
     "together([slice(8, 9) if rank else slice(8)], (9, 2**18), chunks=(1, 2**18), **GZIP)"),
    ("incompressible", "file_bytes", 0.8, None, {}, 'alone(noise.view("f4"), chunks=2**16, **GZIP)'),
    ("incompressible", "chunks_filtered", 0, None, {}, "alone(noise, chunks=2**16, **GZIP)"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "")
def test_following_advice_improves_its_figure(tmp_path, kind, figure, factor, ranks, settings, text):
    before = play(tmp_path, text, ranks, **settings)
    after = play(tmp_path, text, ranks, **settings | paste(tmp_path))
    assert (before["kinds"], after["kinds"]) == ([kind], [])
    assert before[figure] > 0 and after[figure] <= factor * before[figure]


def test_flushing_less_often_filters_less(tmp_path):
    text = """
        with h5py.File("out.h5", "w") as f:
            d = f.create_dataset("d", (16, 2**15), "f4", chunks=(16, 2**15), **GZIP)
            for i in range(16):
                d[i] = field(2**15)
                f.flush()
    """
    before, after = play(tmp_path, text), play(tmp_path, text.replace("f.flush()", ""))
    assert (before["kinds"], after["kinds"]) == (["rewritten"], [])
    assert "flush less often" in before["advice"][0]["text"]
    assert (before["chunks_filtered"], after["chunks_filtered"]) == (16, 1)


def test_independent_writes_work_once_the_advice_is_followed(tmp_path):
    text = """
        with shared("out.h5", "w") as f:
            d = f.create_dataset("d", (2, 9), "i4", **GZIP)
            try:
                d[rank] = 7
            except OSError:
                pass
    """
    assert play(tmp_path, text, 2)["kinds"] == ["independent"]
    assert play(tmp_path, text, 2, **paste(tmp_path))["kinds"] == []
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["d"][...] == 7).all()


def test_a_slow_filter_is_replaced(tmp_path):
    """h5sluice has no LZF, so HDF5 runs this pipeline, which is slow on any machine."""
    text = """
        slow = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        slow.set_chunk((2**18,))
        slow.set_filter(h5py.h5z.FILTER_LZF, h5py.h5z.FLAG_OPTIONAL)
        for _ in range(12):
            slow.set_deflate(9)
        together([slice(None)], (2**20,), dcpl=slow)
    """
    before = play(tmp_path, text, 1)
    after = play(tmp_path, text, 1, **paste(tmp_path))
    assert "slow-filter" in before["kinds"] and after["kinds"] == []
    assert after["pipeline"] == "shuffle+gzip:4" and after["file_bytes"] < before["file_bytes"]


@pytest.mark.parametrize("text", [
    'for i in range(40): alone(field(256), name=f"{i}.h5", chunks=256, **GZIP)',
    """
    with h5py.File("out.h5", "w") as f:
        d = f.create_dataset("d", (100, 256), "f4", chunks=(1, 256), **GZIP)
        for i in range(100):
            d[i] = field(256)
            f.flush()
    """,
    'alone(np.random.default_rng(1).choice(field(200), 10**6), compression="gzip")',
], ids=["one-small-chunk", "flushed-small-chunks", "worse-with-shuffle"])
def test_no_advice_that_would_not_help(tmp_path, text):
    assert play(tmp_path, text)["kinds"] == []
    assert "advice" not in script(tmp_path, ALONE + textwrap.dedent(text), {"SERIAL": 1, "REPORT": 1}).stderr


@pytest.mark.parametrize("name, pattern", [
    ('f"out.nc.pid{os.getpid()}.ncks.tmp"', "/d"),
    ('__import__("tempfile").mkstemp(".h5", "out", ".")[1]', "/d"),
    ('f"{__import__(\'uuid\').uuid4().hex}.h5"', "/d"),
    ('f"run.h0.{os.getpid()}.nc4"', "run.h0.*.nc4:/d"),
], ids=["nco", "mkstemp", "uuid", "numbered"])
def test_a_rule_fits_the_name_of_the_next_run(tmp_path, name, pattern):
    text = f'os.umask(0o22); alone(field(1000, 1000), name={name}, compression="gzip")'
    assert play(tmp_path, text)["advice"][0]["rule"] == f"{pattern} compress=shuffle+gzip:4"
    assert play(tmp_path, text, **paste(tmp_path))["pipeline"] == "shuffle+gzip:4"


@pytest.mark.parametrize("name, path", [
    (' my "run" #1: {a,b}$%*[.h5', "a b/c:d\\e'=f*"), (".1", "in.nc/.x"), ("温度\u202e", "é\n\x9b")])
def test_a_rule_fits_odd_names(tmp_path, name, path):
    text = f"alone(field(100, 100), name={name!r}, path={path!r}, chunks=(1, 50), **GZIP)"
    assert play(tmp_path, text)["kinds"] == ["small-chunks"]
    assert play(tmp_path, text, **paste(tmp_path))["kinds"] == []


def test_a_lossy_rule_names_one_file_exactly(tmp_path):
    text = 'os.umask(0o22); alone(noise.view("f4"), name={!r}, chunks=2**16, **GZIP)'
    assert play(tmp_path, text.format("0001.h5"))["advice"][0]["rule"] == "0001.h5:/d keep_bits=12"
    assert play(tmp_path, text.format("tmp1.h5"))["advice"][0]["rule"] == "/d compress=none"
