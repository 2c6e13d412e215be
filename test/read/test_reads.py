"""H5SLUICE_READS. The differential test has the selections, the conversions and reads mixed with writes."""
import pytest

from harness.scripts import script

ON = {"READS": 1, "SERIAL": 1, "DEBUG": "read"}


@pytest.fixture
def folder(tmp_path):
    script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("d", data=field(6, 256, 1024), chunks=(1, 256, 1024), fletcher32=True, **GZIP)
    """)
    return tmp_path


def decoded(job):
    return sorted(int(line["chunk"]) for line in job.lines("read", step="decode"))


@pytest.mark.parametrize("hosts", [None, [2, 1]], ids=str)
def test_a_collective_read_decodes_each_chunk_once_on_all_ranks(folder, hosts):
    job = script(folder, """
        with shared("a.h5", "r") as f:
            d = f["d"]
            assert (read_together(d, np.s_[:, part(256)]) == field(6, 256, 1024)[:, part(256)]).all()
    """, ON, ranks=3, hosts=hosts, report=True)
    assert decoded(job) == list(range(6))
    assert {line.rank for line in job.lines("read", step="decode")} == {0, 1, 2}
    [dataset] = job.reported("/d")
    assert (dataset["bytes_read"], dataset["decodes_per_chunk"]) == (6 << 20, 1)


def test_uneven_collective_reads_do_not_hang(folder):
    job = script(folder, """
        with shared("a.h5", "r") as f:
            d = f["d"]
            for step in range(1 + 2 * rank):
                assert (read_together(d, np.s_[step, :9]) == field(6, 256, 1024)[step, :9]).all()
            comm.Barrier()
    """, ON | {"WAIT": "0.2s"}, ranks=2)
    assert len(job.lines("read", step="done")) == 4


def test_bands_through_all_chunks_decode_each_once(folder):
    job = script(folder, """
        d, values = h5py.File("a.h5")["d"], field(6, 256, 1024)
        for row in range(0, 256, 32):
            assert (d[:, row:row + 32] == values[:, row:row + 32]).all()
    """, ON)
    assert decoded(job) == list(range(6))


def test_the_cache_stays_within_buffer(folder):
    job = script(folder, """
        d = h5py.File("a.h5", rdcc_nbytes=0)["d"]
        d[:, 0], d[:, 1]
    """, ON | {"BUFFER": "5M"})
    assert len(decoded(job)) == 6 + 4


def test_without_the_switch_reads_are_left_to_hdf5(folder):
    assert not script(folder, 'h5py.File("a.h5")["d"][...]', ON | {"READS": 0}).lines("read")


def test_a_damaged_chunk_is_named_on_every_rank(folder):
    script(folder, """
        with h5py.File("a.h5") as f:
            offset = f["d"].id.get_chunk_info(4).byte_offset
        with open("a.h5", "r+b") as raw:
            raw.seek(offset + 999)
            raw.write(b"damage")
    """)
    job = script(folder, """
        with shared("a.h5", "r") as f:
            d = f["d"]
            try:
                read_together(d, np.s_[2 * rank:2 * rank + 2])
            except OSError as error:
                os.write(1, f"{error}\\n".encode())
    """, ON, ranks=3)
    assert ["dataset /d" in line and "chunk 4" in line for line in job.stdout.splitlines()] == [True] * 3


def test_single_elements_follow_writes_and_land_in_their_place(folder):
    script(folder, """
        with h5py.File("a.h5", "a") as f:
            d, out = f["d"], np.zeros((3, 4), "f4")
            for step in range(3):
                for column in 5, 6:
                    d.read_direct(out, np.s_[2, 9, column], np.s_[step, column - 4])
                d[2, 9, 6] = step
                f.flush()
            first = field(6, 256, 1024)[2, 9]
            assert out.tolist() == [[0, first[5], value, 0] for value in (first[6], 0, 1)]
    """, ON | {"DEBUG": "none"})


def test_short_rows_from_a_cached_chunk_land_in_their_place(folder):
    job = script(folder, """
        d, values, out = h5py.File("a.h5")["d"], field(6, 256, 1024), np.zeros((2, 9), "f4")
        d[2, 0, 0]
        for taken in np.s_[9, 5:8], np.s_[9, 5:11:2], np.s_[9:12, 5], np.s_[255, 1021:]:
            for place in np.s_[1, 2:5], np.s_[0, 0:6:2]:
                out[...] = 0
                d.read_direct(out, (2, *taken), place)
                assert (out[place] == values[2][taken]).all() and np.count_nonzero(out) == 3
    """, ON | {"DEBUG": "none", "REPORT": "report.json"})
    assert not job.stderr


def forwarded(job):
    return [line["reason"] for line in job.lines("read", step="forward")]


def test_a_writable_serial_file_keeps_no_chunks_and_decodes_only_large_new_reads(folder):
    job = script(folder, """
        with h5py.File("a.h5", "a") as f:
            d, values = f["d"], field(6, 256, 1024)
            assert (d[0, 5] == values[0, 5]).all() and (d[1:] == values[1:]).all()
            assert (d[1] == values[1]).all()
    """, ON)
    assert forwarded(job) == ["hdf5-cache"] * 2 and decoded(job) == [1, 2, 3, 4, 5]
    assert "cache" not in {line["into"] for line in job.lines("read", step="decode")}


@pytest.mark.parametrize("defer", [0, 1])
def test_a_writable_shared_file_keeps_chunks_only_if_they_defer_and_sees_every_change(folder, defer):
    job = script(folder, """
        with shared("a.h5", "a") as f:
            d = f["d"]
            for step in range(3):
                with d.collective:
                    d[0, part(256)] = np.full((128, 1024), step, "f4")
                f.flush()
                for row in 0, 255:
                    assert (d[0, row] == step).all()
                comm.Barrier()
    """, ON | {"DEFER": defer}, ranks=2)
    assert (len(decoded(job)), len(forwarded(job))) == ((6, 0) if defer else (0, 12))


def test_a_dataset_that_is_copied_over_a_deleted_one_reads_as_itself(tmp_path):
    script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            for name, values in ("a", np.zeros(1 << 20, "f4")), ("b", field(1 << 20)):
                f.create_dataset(name, data=values, chunks=(1 << 18,), **GZIP)
            f["a"][...], f["a"][5]
            del f["a"]
            f.copy("b", "a")
            assert (f["a"][...] == field(1 << 20)).all() and f["a"][5] == field(6)[5]
    """, ON)


def test_a_filter_without_code_of_ours_is_read_by_hdf5_unless_ranks_share_it(tmp_path):
    script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("d", data=field(6, 256, 1024), chunks=(1, 256, 1024), compression="lzf")
    """)
    alone = script(tmp_path, 'assert (h5py.File("a.h5")["d"][...] == field(6, 256, 1024)).all()', ON)
    assert forwarded(alone) == ["no-codec"] and not decoded(alone)
    together = script(tmp_path, """
        with shared("a.h5", "r") as f:
            assert (read_together(f["d"], np.s_[:, part(256)]) == field(6, 256, 1024)[:, part(256)]).all()
    """, ON, ranks=2)
    assert decoded(together) == list(range(6))


def test_hdf5_decides_on_a_chunk_that_we_cannot_decode(tmp_path):
    script(tmp_path, """
        import zlib
        d = h5py.File("a.h5", "w").create_dataset("d", (1500,), "i4", chunks=(1000,), compression=4)
        d.id.write_direct_chunk((0,), b"damage")
        d.id.write_direct_chunk((1000,), zlib.compress(np.arange(500, dtype="i4")))
    """)
    source = """
        d = h5py.File("a.h5")["d"]
        print(d[1000:].sum())
        try:
            d[:9]
        except OSError as error:
            print(error)
    """
    job = script(tmp_path, source, ON)
    assert forwarded(job) == ["undecodable"] * 2 and job.stdout == script(tmp_path, source).stdout


def test_small_reads_of_absent_chunks_go_to_hdf5_until_one_is_stored(tmp_path):
    script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("d", (2000,), "i4", chunks=(1000,), fillvalue=7, **GZIP)[1000:] = 1
    """)
    job = script(tmp_path, """
        d = h5py.File("a.h5")["d"]
        assert [d[i] for i in range(2000)] == [7] * 1000 + [1] * 1000
    """, ON)
    assert 800 < forwarded(job).count("nothing-stored") < 1000 and decoded(job) == [1]


def test_a_swmr_reader_is_left_to_hdf5(tmp_path):
    script(tmp_path, 'h5py.File("a.h5", "w", libver="latest").create_dataset("d", data=field(9999), **GZIP)')
    assert not script(tmp_path, 'h5py.File("a.h5", swmr=True)["d"][...]', ON).lines("read")


def test_no_name_is_asked_for_unless_it_is_needed(tmp_path):
    """HDF5 searches the file for it, which fills its metadata cache."""
    script(tmp_path, """
        with h5py.File("a.h5", "w", libver="latest") as f:
            for i in range(300):
                f.create_group(f"a/{i}")
            f["reference"] = f.create_dataset("z", data=field(999), **GZIP).ref
    """)
    source = """
        f = h5py.File("a.h5")
        d = f[f["reference"][()]]
        assert (d[...] == field(999)).all()
        print(f.id.get_mdc_size()[3])
    """
    entries = [int(script(tmp_path, source, ON | {"DEBUG": debug}).stdout) for debug in ("none", "read")]
    assert entries[0] < 30 and entries[1] > 300
