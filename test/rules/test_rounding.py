"""keep_bits, against rounding done in arithmetic."""
import pytest

from harness import run
from harness.scripts import run_under, script

MARK = "_QuantizeBitRoundNumberOfSignificantBits"
ON = {"SERIAL": 1, "RULES": "rules"}
COMMON = """
        def rounded(values, bits=9):
            fraction, exponent = np.frexp(values.astype("f8"))
            return np.ldexp(np.rint(fraction * 2.0 ** (bits + 1)), exponent - bits - 1).astype(values.dtype)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "rules").write_text("* keep_bits=9\n/exact keep_bits=all\n")
    return tmp_path


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8"])
def test_ties_special_values_and_missing_data(folder, dtype):
    values = COMMON + f"""
        special = np.array([np.nan, np.inf, -np.inf, -0.0, -999.9, 1e20, 7.77, 8, 8.001], "{dtype}")
        ties = np.array([1 + 2 ** -10, 1 + 3 * 2 ** -10, -1 - 2 ** -10], "{dtype}")
        largest = np.array([np.finfo("{dtype}").max], "{dtype}")
        values = np.concatenate([special, largest, ties, field(999) + 99]).astype("{dtype}")
    """
    script(folder, values + f"""
        with h5py.File("a.h5", "w") as f:
            for name, options in ("routed", GZIP), ("forwarded", {{}}), ("plugin", dict(compression="lzf")):
                d = f.create_dataset(name, values.shape, "{dtype}", fillvalue=7.77, **options)
                d.attrs["_FillValue"] = values[4]
                d.attrs["missing_value"] = [1e20, 8]
                before = values.tobytes()
                d[...] = values
                assert values.tobytes() == before
    """, ON)
    script(folder, values + f"""
        for d in h5py.File("a.h5").values():
            assert d[:9].tobytes() == special.tobytes() and np.isfinite(d[9]) and d[9] < largest
            assert list(d[10:13]) == [1, 1 + 2 ** -8, -1] and (d[10:] == rounded(values[10:])).all()
            assert d.attrs["{MARK}"].dtype == "i4" and d.attrs["{MARK}"] == 9
    """)


def test_only_marked_floats_are_rounded_after_reopening(folder):
    write = """
        with h5py.File("a.h5", "a") as f:
            for name, dtype in {}:
                f.require_dataset(name, (999,), dtype, **GZIP)[...] = field(999, seed={}) * 999
    """
    script(folder, write.format([("old", "f4")], 1))
    script(folder, write.format([("new", "f4"), ("exact", "f4"), ("whole", "i4")], 1), ON)
    script(folder, write.format([("old", "f4"), ("new", "f4")], 2), ON)
    script(folder, COMMON + f"""
        f, first, second = h5py.File("a.h5"), field(999) * 999, field(999, seed=2) * 999
        assert [name for name in f if "{MARK}" in f[name].attrs] == ["new"]
        assert (f["old"][...] == second).all() and (f["new"][...] == rounded(second)).all()
        assert (f["exact"][...] == first).all() and (f["whole"][...] == first.astype("i4")).all()
    """)


@pytest.mark.parametrize("more", [{"FRAGMENT": 61}, {"DEFER": 1}, {"BACKGROUND": 1, "THREADS": 2}], ids=str)
def test_every_mode_stores_the_same_values(folder, more):
    job = script(folder, """
        with shared("a.h5", "w") as f:
            for name, given, options in ("a", "f4", GZIP), ("converted", "f8", GZIP), ("plain", "f4", {}):
                d = f.create_dataset(name, (60, 999), "f4", chunks=(20, 999), **options)
                with d.collective:
                    d[:, part(999)] = field(60, 999).astype(given)[:, part(999)]
    """, {"RULES": "rules", "DEBUG": "route"} | more, ranks=3)
    job.assert_routed("/a", "/converted")
    script(folder, COMMON + """
        assert all((d[...] == rounded(field(60, 999))).all() for d in h5py.File("a.h5").values())
    """)


LATE = """
        with {} as f:
            missing = np.float32({})
            values = np.where(field(300, 999) > 0, missing, field(300, 999) % 1 + {})
            for name, options in ("plain", {{}}), ("filtered", GZIP):
                d = f.create_dataset(name, values.shape, "f4", chunks=(100, 999), **options)
                with d.collective if f.driver == "mpio" else memoryview(b""):
                    d[{}] = values[{}]
                try:
                    d.attrs["missing_value"] = missing
                    os.write(1, b"%d\\n" % ((d[...] == missing) == (values == missing)).all())
                except Exception as error:
                    os.write(1, b"%r %r\\n" % ("missing_value" in d.attrs, error))
"""


def name_late(folder, ranks, missing, valid):
    opening, rows = ('shared("a.h5", "w")', "part(300)") if ranks else ('h5py.File("a.h5", "w")', ":")
    job = script(folder, LATE.format(opening, missing, valid, rows, rows), ON, ranks=ranks)
    return job.stdout.splitlines()


@pytest.mark.parametrize("ranks", [None, 2], ids=["serial", "shared"])
def test_a_missing_value_that_is_named_after_the_data(folder, ranks):
    lines = 2 * (ranks or 1)
    assert name_late(folder, ranks, -9999, -9999.5) == ["1"] * lines, "a usual one stays exact"
    assert name_late(folder, ranks, -1, 7) == ["1"] * lines, "rounding never came near it"
    for missing, valid in (-777.7, 7), (8, 7.5):
        refusals = name_late(folder, ranks, missing, valid)
        assert len(refusals) == lines
        assert all(line.startswith("False") and f"add missing={missing} " in line for line in refusals)
    (folder / "rules").write_text("* keep_bits=9 missing=8,-777.7\n")
    assert name_late(folder, ranks, -777.7, 7) == name_late(folder, ranks, 8, 7.5) == ["1"] * lines


@pytest.mark.parametrize("opener", ["h5py.File", "shared"])
def test_the_rule_of_a_deleted_dataset_goes_with_it(folder, opener):
    (folder / "rules").write_text("/scratch keep_bits=9\n")
    script(folder, f"""
        with {opener}("a.h5", "w") as f:
            for name, dtype in ("whole", "i4"), ("real", "f4"):
                f.create_dataset(name, (999,), dtype, **GZIP)
                address = h5py.h5o.get_info(f.create_dataset("scratch", (999,), "f4", **GZIP).id).addr
                del f["scratch"]
                f.copy(name, name + "2")
                if name == "whole" and f.driver != "mpio":
                    assert h5py.h5o.get_info(f[name + "2"].id).addr == address
                f[name + "2"][...] = field(999) * 9999
    """, ON, ranks=1)
    script(folder, """
        f = h5py.File("a.h5")
        assert all((d[...] == (field(999) * 9999).astype(d.dtype)).all() for d in (f["whole2"], f["real2"]))
    """)


def test_ranks_that_reach_a_dataset_in_different_ways_agree_on_its_rule(folder):
    (folder / "rules").write_text("/g/* keep_bits=9 defer=yes\n")
    job = script(folder, """
        for mode, name in ("w", "new"), ("a", "old"):
            with shared("a.h5", mode) as f:
                reference = f.require_group("g").ref
                group = f[reference] if rank else f["g"]
                if mode == "w":
                    group.create_dataset("old", (2, 999), "f4", **GZIP)
                    group.create_dataset("new", (2, 999), "f4", **GZIP)
                d = group[name]
                with d.collective:
                    d[rank] = field(999)
    """, {"RULES": "rules", "DEBUG": "route"}, ranks=2, timeout=40)
    assert [line["mode"] for line in job.lines("route", action="routed")] == ["deferred"] * 4
    script(folder, COMMON + """
        assert all((d[...] == rounded(field(999))).all() for d in h5py.File("a.h5")["g"].values())
    """)


def test_a_write_fails_if_there_is_no_memory_for_its_rounded_copy(folder):
    job = script(folder, """
        import resource
        values = np.full(1 << 24, 1.0001, "f4")
        d = h5py.File("a.h5", "w").create_dataset("d", values.shape, "f4")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (16 << 20), resource.RLIM_INFINITY))
        try:
            d[...] = values
        except OSError as error:
            print(error, d[0])
    """, ON)
    assert "out of memory" in job.stdout and job.stdout.endswith(" 0.0\n")


def test_netcdf_does_not_round_by_itself_when_it_appends(folder):
    script(folder, """
        import netCDF4
        for record, mode in enumerate("wa"):
            with netCDF4.Dataset("a.nc", mode) as f:
                if mode == "w":
                    axes = f.createDimension("time", None), f.createDimension("x", 3)
                    f.createVariable("v", "f4", axes, zlib=True).missing_value = np.float32(1e20)
                f["v"][record] = [1e20, 3.4028e38, 1 + 2 ** -10]
    """, ON)
    script(folder, """
        first, appended = h5py.File("a.nc")["v"]
        assert list(appended) == list(first) and first[0] == np.float32(1e20) and first[2] == 1
    """)


def test_a_program_may_make_the_mark_itself(folder):
    script(folder, 'h5py.File("a.h5", "w").create_dataset("d", data=field(999), **GZIP)', ON)
    run_under(ON, "h5repack", "-f", "GZIP=1", "a.h5", "b.h5", cwd=folder)
    run(["h5diff", "a.h5", "b.h5"], cwd=folder)
