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
