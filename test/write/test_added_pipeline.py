"""Programs that do not know of the filters that COMPRESS or a rule has given their datasets."""
from pathlib import Path

import h5py
import pytest

from harness import BUILD, assert_file_routed
from harness.scripts import script

ON = {"SERIAL": 1, "COMPRESS": "shuffle+gzip:4", "COMPRESS_MIN_BYTES": "1K"}
either_file = pytest.mark.parametrize("opener", ["h5py.File", "shared"], ids=["serial", "shared"])


def play(folder, opener, source, settings=ON):
    return script(folder, source.replace("OPEN", opener), settings, ranks=1 if opener == "shared" else None)


@either_file
def test_a_raw_chunk_is_taken_whatever_its_mask_and_length(tmp_path, opener):
    play(tmp_path, opener, """
        with OPEN("a.h5", "w") as f:
            d = f.create_dataset("d", (39000,), "f4", chunks=(10000,))
            for i, mask in enumerate([0, 1, 2, 0]):
                d.id.write_direct_chunk((i * 10000,), field(39000)[i * 10000:][:10000].tobytes(), mask)
    """)
    script(tmp_path, 'assert (h5py.File("a.h5")["d"][...] == field(39000)).all()')
    assert_file_routed(tmp_path / "a.h5", "d")


@either_file
def test_a_chunk_is_read_raw_and_every_query_agrees(tmp_path, opener):
    job = play(tmp_path, opener, """
        noise = np.random.default_rng(1).integers(0, 2 ** 32, 15000, "u4")
        for mode in "w", "a", "r":
            with OPEN("a.h5", mode) as f:
                d = f.create_dataset("d", data=noise, chunks=(10000,)) if mode == "w" else f["d"]
                assert d.id.read_direct_chunk((0,)) == (3, noise[:10000].tobytes())
                assert d.id.read_direct_chunk((10000,)) == (3, noise[10000:].tobytes() + bytes(20000))
                for info in d.id.get_chunk_info(1), d.id.get_chunk_info_by_coord((10000,)):
                    assert (info.chunk_offset, info.filter_mask, info.size) == ((10000,), 3, 40000)
                    assert os.pread(os.open("a.h5", os.O_RDONLY), info.size, info.byte_offset) == b""
    """)
    assert ["has no address" in line.text for line in job.lines("warning")] == [True]


@either_file
def test_a_program_that_chose_the_same_pipeline_gets_its_own_chunks(tmp_path, opener):
    job = play(tmp_path, opener, """
        import zlib
        for mode in "w", "r":
            with OPEN("a.h5", mode) as f:
                if mode == "w":
                    f.create_dataset("d", data=np.ones(9999, "u1"), chunks=(9999,), **GZIP)
                d = f["d"]
                mask, stored = d.id.read_direct_chunk((0,))
                assert (mask, zlib.decompress(stored)) == (0, b"\\1" * 9999)
                assert d.id.get_chunk_info(0).size == len(stored)
    """)
    assert not job.lines("warning")


@either_file
@pytest.mark.parametrize("pipeline", ["lz4", "gzip:1+fletcher32", "none"])
def test_a_chunk_for_the_pipeline_that_a_rule_has_replaced(tmp_path, opener, pipeline):
    (tmp_path / "rules").write_text(f"* compress={pipeline}\n")
    play(tmp_path, opener, """
        import zlib
        with OPEN("a.h5", "w") as f:
            f.create_dataset("d", (2, 999), "f4", chunks=(1, 999), **GZIP)
            shuffled = field(2, 999).view("u1").reshape(2, 999, 4).transpose(0, 2, 1)
            f["d"].id.write_direct_chunk((0, 0), zlib.compress(shuffled[0].tobytes()))
            f["d"].id.write_direct_chunk((1, 0), shuffled[1].tobytes(), 2)
            assert f["d"].id.read_direct_chunk((0, 0)) == (3, field(999).tobytes())
    """, {"SERIAL": 1, "RULES": "rules"})
    script(tmp_path, """
        d = h5py.File("a.h5")["d"]
        assert (d[...] == field(2, 999)).all() and not d.shuffle
    """)


@pytest.mark.parametrize("rule, reopens",
                         [("chunk=3x333", False), ("chunk=3x333", True), ("compress=gzip", True)])
def test_a_chunk_that_cannot_be_understood_is_refused(tmp_path, rule, reopens):
    (tmp_path / "rules").write_text(f"* {rule}\n")
    job = script(tmp_path, f"""
        import zlib
        f = h5py.File("a.h5", "w")
        f.create_dataset("d", (3, 999), "f4", chunks=(1, 999), **GZIP)
        if {reopens}:
            f.close()
            f = h5py.File("a.h5", "a")
        try:
            f["d"].id.write_direct_chunk((0, 0), zlib.compress(field(999)))
        except OSError as error:
            print(error)
    """, {"SERIAL": 1, "RULES": "rules"})
    assert "disable=yes" in job.stdout


@pytest.mark.parametrize("pipeline", ["shuffle+gzip:4+fletcher32", "szip"])
@pytest.mark.parametrize("source", ["g/d", "g"])
def test_a_copy_after_a_shrink(tmp_path, pipeline, source):
    script(tmp_path, f"""
        values = (np.arange(400000) % 100).astype("f4").reshape(1000, 400)
        with h5py.File("a.h5", "w") as f, h5py.File("b.h5", "w") as g:
            d = f.create_dataset("g/d", data=values, chunks=(100, 100), maxshape=(None, 400))
            d.resize(950, 0)
            f.copy("{source}", g, "{source}")
            assert d.compression and (g["g/d"][...] == values[:950]).all()
    """, ON | {"COMPRESS": pipeline}, env={"MALLOC_CHECK_": 3})


@either_file
def test_a_file_dataspace_of_another_shape_works_whole_and_else_fails(tmp_path, opener):
    job = play(tmp_path, opener, """
        with OPEN("a.h5", "w") as f:
            d, values, back = f.create_dataset("d", (30, 40), "f4"), field(1200), np.zeros(1200, "f4")
            for shape in (1200,), (40, 30):
                space = h5py.h5s.create_simple(shape)
                d.id.write(h5py.h5s.ALL, space, values)
                d.id.read(h5py.h5s.ALL, space, back)
                assert d.compression and (d[...].ravel() == values).all() and (back == values).all()
            space.select_hyperslab((1, 0), (2, 30))
            for transfer in d.id.write, d.id.read:
                try:
                    transfer(h5py.h5s.create_simple((60,)), space, back)
                except OSError as error:
                    print(error)
    """)
    assert ["another shape" in line for line in job.stdout.splitlines()] == [True] * 2


def test_asking_for_the_offset_gets_a_warning(tmp_path):
    job = script(tmp_path, """
        print(h5py.File("a.h5", "w").create_dataset("d", data=field(999)).id.get_offset())
    """, ON)
    assert job.stdout == "None\n" and "disable=yes" in job.lines("warning")[0].text


def test_our_filters_are_lent_again_when_hdf5_restarts(tmp_path, stack):
    if "#define HAVE_ZSTD" not in (BUILD / "config.h").read_text():
        pytest.skip("built without Zstandard")
    stack.mpirun(1, stack.compile(Path(__file__).with_name("after_restart.c")), cwd=tmp_path,
                 settings={"COMPRESS": "zstd"}, env={"HDF5_PLUGIN_PATH": "/nonexistent"})
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["d"].id.get_create_plist().get_filter(0)[0] == 32015
