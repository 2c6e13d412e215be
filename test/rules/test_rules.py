"""Rules files: how they are read, and what they do to a new dataset."""
import pytest

from harness import BUILD, DEBIAN, SOURCE, run
from harness.scripts import script

LAUNCHER = BUILD / "tools" / "h5sluice"
ON = {"SERIAL": 1, "RULES": "rules", "DEBUG": "route", "COMPRESS_MIN_BYTES": "1K"}
CLEAN = '*  compress=shuffle+gzip:2\n"/my fields/*" chunk=4x50 keep_bits=9\nrestart*.h5:* disable=yes\n'
WRITE = """
    for name in "a.h5", "restart1.h5":
        with h5py.File(name, "w") as f:
            f.create_dataset("my fields/t", data=field(40, 100))
            f.create_dataset("own", data=field(40, 100), compression="lzf", chunks=(10, 10))
"""
DESCRIBE = """
    for name in "a.h5", "restart1.h5":
        for path in "my fields/t", "own":
            d = h5py.File(name)[path]
            print(d.chunks, d.compression, d.compression_opts, (d[...] == field(40, 100)).all())
"""
RULED = ["(4, 50) gzip 2 False", "(10, 10) gzip 2 True", "None None None True", "(10, 10) lzf None True"]
UNRULED = RULED[2:] * 2


def apply(folder, text, program=WRITE, **settings):
    (folder / "rules").write_bytes(text if isinstance(text, bytes) else text.encode())
    return script(folder, program, ON | settings)


@pytest.mark.parametrize("text", [
    CLEAN,
    "\ufeff" + CLEAN.replace("\n", "\r\n\r\n").rstrip(),
    "# note\n" + CLEAN.replace("  ", "\t").replace("chunk=4x50", "CHUNK = 4 X 50")
                      .replace("yes", '"Yes" # why'),
    CLEAN.replace("gzip:2", "lz4\r* Compress=shuffle + gzip:2"),
], ids=["clean", "windows", "loose", "replaced"])
def test_a_file_as_people_save_it(tmp_path, text):
    job = apply(tmp_path, text)
    assert not job.lines("warning")
    assert script(tmp_path, DESCRIBE).stdout.splitlines() == RULED


def test_the_route_log_names_the_lines_and_the_launcher_prints_them(tmp_path):
    job = apply(tmp_path, CLEAN)
    assert [line["rules"] for line in job.lines("route", file="a.h5") if "rules" in line] == ["1,2", "1"]
    shown = run([LAUNCHER, "--rules", "rules", "--show-settings"], cwd=tmp_path).stdout
    assert "line 3: restart*.h5:* disable=yes\n" in shown


@pytest.mark.parametrize("text, cause", [
    (CLEAN.replace("disable", "disabled"), "line 3: disabled is not one of"),
    (CLEAN.replace(":* ", " "), "line 3: restart*.h5 looks like a file's name"),
    (CLEAN.replace("=9", "=99"), "line 2: keep_bits=99 is not valid"),
    (CLEAN.replace('*"', "*"), "line 2: a double quote is not closed"),
    (CLEAN + "chunk=4M", "line 4: a rule starts with a pattern"),
    (CLEAN + "/x", "line 4: expected key=value"),
    (CLEAN.encode("utf-16"), "save it as UTF-8"),
    (CLEAN + "#" * 65536, "limit of 64 KiB"),
], ids=lambda value: value if len(value) < 50 else "")
def test_one_error_voids_all_rules_and_stops_the_launcher(tmp_path, text, cause):
    assert [cause in line.text for line in apply(tmp_path, text).lines("warning")] == [True]
    assert script(tmp_path, DESCRIBE).stdout.splitlines() == UNRULED
    refused = run([LAUNCHER, "--rules", "rules", "touch", "started"], cwd=tmp_path, check=False)
    assert refused.status != 0 and cause in refused.stderr and not (tmp_path / "started").exists()


def test_a_chunk_that_does_not_fit_gets_one_warning_and_the_usual_choice(tmp_path):
    job = apply(tmp_path, "* compress=gzip chunk=41x100")
    assert ["chunk=41x100 does not fit" in line.text for line in job.lines("warning")] == [True]
    described = script(tmp_path, DESCRIBE).stdout.splitlines()
    assert described[:2] == ["(40, 100) gzip 4 True", "(10, 10) gzip 4 True"]


@pytest.mark.parametrize("words, expected", [
    ("compress=none", "(10, 10) None None True"), ("chunk=4K", "(10, 100) lzf None True"),
    ("compress=szip:8", "(10, 10) szip ('nn', 8) True"), ("compress=32000", "(10, 10) lzf None True")])
def test_a_rule_replaces_the_programs_choice(tmp_path, words, expected):
    job = apply(tmp_path, f"own {words}")
    assert job.lines("route", dataset="/own", compress="yes")
    assert script(tmp_path, DESCRIBE).stdout.splitlines()[:2] == [UNRULED[0], expected]


def test_only_rank_0_reads_the_rules_which_may_defer_and_disable(tmp_path):
    (tmp_path / "rules").write_text("/late defer=yes\n/own disable=yes\n")
    job = script(tmp_path, """
        os.environ["H5SLUICE_RULES"] = "absent" if rank else "rules"
        with shared("a.h5", "w") as f:
            for name in "late", "own", "usual":
                d = f.create_dataset(name, (2, 99), "f4", chunks=(1, 99), **GZIP)
                with d.collective:
                    d[rank] = field(99)
    """, {"DEBUG": "route"}, ranks=2)
    ways = [line.get("mode") or line["reason"] for line in job.lines("route")
            if line.rank and "action" in line]
    assert ways == ["deferred", "disabled", "collective"]
    script(tmp_path, 'assert all((d[...] == field(99)).all() for d in h5py.File("a.h5").values())')


@pytest.mark.parametrize("ranks, words", [(3, []), (1, ["serial"])], ids=["parallel", "serial"])
def test_the_worked_example(tmp_path, ranks, words):
    model = DEBIAN.compile(SOURCE / "examples" / "model.c", flags=DEBIAN.netcdf_flags())
    (tmp_path / "alone").mkdir()
    DEBIAN.mpirun(ranks, model, *words, cwd=tmp_path / "alone", preload=False)
    job = DEBIAN.mpirun(ranks, LAUNCHER, "--serial", "--debug=route", "--rules",
                        SOURCE / "examples" / "model.rules", model, *words, cwd=tmp_path, preload=False)
    assert job.lines("route", file="history.nc", action="routed") and not job.lines("warning")
    assert not job.lines("route", file="restart.nc", action="routed")
    assert run(["ncdump", "-s", "restart.nc"], cwd=tmp_path).stdout == \
        run(["ncdump", "-s", "restart.nc"], cwd=tmp_path / "alone").stdout
    header = run(["ncdump", "-hs", "history.nc"], cwd=tmp_path).stdout
    assert "_ChunkSizes = 1, 90, 360" in header and "BitRoundNumberOfSignificantBits = 9" in header
    script(tmp_path, """
        import netCDF4
        exact = h5py.File("alone/history.nc")["temperature"][...]
        rounded = netCDF4.Dataset("history.nc")["temperature"][...]
        assert (rounded.mask == (exact == np.float32(-999.9))).all() and rounded.mask.any()
        assert (rounded == np.round(exact * 2) / 2).all()
    """)


def test_a_missing_plugin_gets_one_warning(tmp_path):
    job = apply(tmp_path, "* compress=shuffle+499:1,2")
    assert ["filter 499" in line.text for line in job.lines("warning")] == [True]
    assert script(tmp_path, DESCRIBE).stdout.splitlines() == UNRULED
