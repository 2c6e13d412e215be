"""A rounded write that HDF5 makes gets a copy, which is laid out as the program's buffer is."""
from harness.scripts import script


def test_a_dataset_of_32_dimensions_is_rounded(tmp_path):
    """HDF5 crashes on it if the selections in the file and in memory differ in shape."""
    (tmp_path / "rules").write_text("* keep_bits=2\n")
    script(tmp_path, """
        shape, odd = (1,) * 30 + (4, 6), (0,) * 30 + (slice(None), slice(1, None, 2))
        values = np.arange(1, 25, dtype="f4").reshape(shape)
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("all", data=values, chunks=(1,) * 30 + (2, 4), **GZIP)
            f.create_dataset_like("odd", f["all"]).write_direct(values, odd, odd)
        """, {"SERIAL": 1, "RULES": "rules"})
    script(tmp_path, """
        def rows(name):
            values = np.empty((1,) * 30 + (4, 6), "f4")
            h5py.File("a.h5")[name].id.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
            return values.reshape(4, 6)
        assert rows("all")[1:3].tolist() == [[7, 8, 8, 10, 12, 12], [12, 14, 16, 16, 16, 16]]
        assert (rows("odd")[:, 1::2] == rows("all")[:, 1::2]).all() and not rows("odd")[:, ::2].any()
        """)
