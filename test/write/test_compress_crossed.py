"""COMPRESS beside other calls and switches, in cases that the differential test has found."""
from harness.scripts import script

COMPRESS = {"SERIAL": 1, "COMPRESS": "gzip", "COMPRESS_MIN_BYTES": 1}


def test_a_resized_dataset_is_not_taken_for_a_contiguous_one(tmp_path):
    script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (14, 15), "f4", chunks=(14, 15))
            d[...] = field(14, 15)
            d.resize((8, 12))
            d[3] = 7
            assert (d[3] == 7).all()
        """, COMPRESS)
    script(tmp_path, """
        d = h5py.File("a.h5")["d"]
        assert d.compression == "gzip" and (d[3] == 7).all() and (d[:3] == field(14, 15)[:3, :12]).all()
        """)


def test_a_copy_looks_up_the_same_metadata_on_a_rank_that_has_a_serial_file(tmp_path):
    script(tmp_path, """
        if rank == 0:
            own = h5py.File("own.h5", "w").create_dataset("d", data=field(100))
        with shared("a.h5", "w") as f:
            f.create_group("g")
        with shared("a.h5", "r+") as f:
            h5py.h5o.copy(f.id, b"g", f.id, b"copy")
            rates = comm.allgather(f.id.get_mdc_hit_rate())
        assert rates[0] == rates[1], rates
        """, COMPRESS | {"COMPRESS": "lz4"}, ranks=2)
