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
            values = np.where(field(300, 999) > 0, np.float32(-9999), 1.5)
            for name, options in ("plain", {{}}), ("filtered", GZIP):
                d = f.create_dataset(name, values.shape, "f4", **options)
                d[...] = values
                d.attrs["missing_value"] = -9999.0
            f.create_dataset("harmless", data=field(99)).attrs["missing_value"] = -1.0
            print([bool((f[name][...] == values).all()) for name in ("plain", "filtered")])
"""


def test_a_missing_value_that_is_named_after_the_data_is_restored_in_a_serial_file(folder):
    job = script(folder, LATE.format('h5py.File("a.h5", "w")'), ON)
    assert (job.stdout, job.stderr) == ("[True, True]\n", "")


def test_in_a_shared_file_it_gets_a_warning(folder):
    job = script(folder, LATE.format('shared("a.h5", "w")'), ON, ranks=1)
    assert [line.text.split()[0] for line in job.lines("warning")] == ["/plain", "/filtered"]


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
