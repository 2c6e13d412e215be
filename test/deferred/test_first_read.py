"""A rank whose first call on a dataset is a read sees the others' pending writes."""
from harness.scripts import script


def test_a_first_read_in_a_reopened_file(tmp_path):
    script(tmp_path, """
        with shared("a.h5", "w") as f:
            f.create_dataset("d", (4, 6), "f4", chunks=(2, 3), **GZIP)
        with shared("a.h5", "r+") as f:
            d = f["d"]
            if rank == 0:
                d[1:] = field(3, 6)
            comm.Barrier()
            assert (d[1:] == field(3, 6)).all()
        """, {"DEFER": 1}, ranks=2)
