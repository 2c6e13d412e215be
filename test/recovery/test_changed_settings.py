"""An opening recovers under the environment that it finds, not under that of the opening before."""
from harness.scripts import script


def test_disable_for_an_earlier_file_does_not_prevent_recovery(tmp_path):
    job = script(tmp_path, """
        import shutil
        with shared("a.h5", "w") as f:
            f.create_dataset("d", data=field(1000), **GZIP)
            os.mkdir("killed")
            shutil.copy2("a.h5", "killed")
            shutil.copytree("a.h5.h5sluice", "killed/a.h5.h5sluice")
        os.environ["H5SLUICE_DISABLE"] = "1"
        shared("other.h5", "w").close()
        del os.environ["H5SLUICE_DISABLE"]
        with shared("killed/a.h5", "r+") as f:
            assert (f["d"][...] == field(1000)).all()
        """, {"DEFER": 1}, ranks=1)
    [warning] = job.lines("warning")
    assert "has been recovered" in warning.text
