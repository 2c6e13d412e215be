"""H5SLUICE_SERIAL, with ordinary programs. The differential test has the selections and the types."""
import pytest

from harness import SOURCE, library_variant, run
from harness.scripts import run_under, script

ON = {"SERIAL": 1, "DEBUG": "route,filter", "THREADS": 2}
OCEAN = "/usr/share/ferret-vis/data/ocean_atlas_subset.nc"
WRITE = """
    with h5py.File("a.h5", "w") as f:
        d = f.create_dataset("d", (64, 4096), "f4", chunks=(16, 4096), **GZIP)
        for row, values in enumerate(field(64, 4096)):
            d[row] = values
"""
CHECK = 'assert (h5py.File("a.h5")["d"][...] == field(64, 4096)).all()'


@pytest.mark.parametrize("more", [{}, {"BACKGROUND": 1}, {"THREADS": 1}], ids=str)
def test_each_chunk_is_filtered_once_however_many_calls_fill_it(tmp_path, more):
    job = script(tmp_path, WRITE, ON | more)
    job.assert_routed("/d", mode="serial")
    assert sorted(line["chunk"] for line in job.lines("filter")) == ["0", "1", "2", "3"]
    script(tmp_path, CHECK)


def test_without_the_switch_nothing_is_routed_and_a_report_names_it(tmp_path):
    job = script(tmp_path, WRITE + WRITE, {"DEBUG": "route", "REPORT": 1})
    assert {line["reason"] for line in job.lines("route")} == {"not-mpio"}
    assert ["H5SLUICE_SERIAL=1" in line.text for line in job.lines("warning")] == [True]


@pytest.mark.parametrize("command", [["nccopy", "-d4", "-s"], ["h5repack", "-f", "SHUF", "-f", "GZIP=4"]],
                         ids=lambda command: command[0])
def test_archiving_tools(tmp_path, command):
    run(["nccopy", "-k", "nc4", "-V", "TEMP", OCEAN, "in.nc"], cwd=tmp_path)
    run([*command, "in.nc", "alone.nc"], cwd=tmp_path)
    assert run_under(ON, *command, "in.nc", "ours.nc", cwd=tmp_path).lines("route", mode="serial")
    run(["h5diff", "alone.nc", "ours.nc", "/TEMP"], cwd=tmp_path)
    assert (tmp_path / "ours.nc").stat().st_size < 1.03 * (tmp_path / "alone.nc").stat().st_size


@pytest.mark.parametrize("reads", [0, 1])
def test_every_way_to_a_dataset_sees_what_is_held(tmp_path, reads):
    job = script(tmp_path, """
        f, g = h5py.File("a.h5", "w"), h5py.File("b.h5", "w")
        d = f.create_dataset("d", (8, 100), "i4", chunks=(8, 100), maxshape=(None, 100), **GZIP)
        layout = h5py.VirtualLayout((8, 100), "i4")
        layout[:] = h5py.VirtualSource(".", "d", shape=(8, 100))
        virtual = f.create_virtual_dataset("v", layout)
        g["link"] = h5py.ExternalLink("a.h5", "/d")
        d[0] = 1
        assert virtual[0, 5] == 1
        d[1] = 2
        assert g["link"][1, 5] == 2
        d[2] = 3
        f.copy(d, "copy")
        assert f["copy"][2, 5] == 3
        d[3] = 4
        assert len(d.id.read_direct_chunk((0, 0))[1]) == d.id.get_storage_size() > 0
        assert d[4, 5] == 0
        virtual[4] = 5
        assert d[4, 5] == 5
        d.resize(3, axis=0)
        d.resize(8, axis=0)
        assert list(d[:, 5]) == [1, 2, 3, 0, 0, 0, 0, 0]
    """, ON | {"READS": reads})
    assert job.lines("route", dataset="/d", mode="serial")


def test_a_flush_stores_what_is_held(tmp_path):
    script(tmp_path, """
        d = h5py.File("a.h5", "w").create_dataset("d", (8, 100), "i4", chunks=(8, 100), **GZIP)
        d[0] = 7
        d.file.flush()
        os._exit(0)
    """, ON).assert_routed("/d")
    script(tmp_path, 'assert h5py.File("a.h5")["d"][...].sum() == 700')


def test_threads_and_a_fork_after_a_write(tmp_path):
    script(tmp_path, """
        import concurrent.futures, multiprocessing
        def write(name):
            with h5py.File(name, "w") as f:
                f.create_dataset("d", data=field(64, 4096), chunks=(8, 4096), **GZIP)
        with h5py.File("open.h5", "w") as f:
            f.create_dataset("d", data=field(64, 4096), chunks=(8, 4096), **GZIP)
            with multiprocessing.get_context("fork").Pool(2) as pool:
                pool.map(write, ["0.h5", "1.h5"])
            with concurrent.futures.ThreadPoolExecutor(3) as pool:
                list(pool.map(write, ["2.h5", "3.h5", "4.h5"]))
    """, ON).assert_routed("/d")
    script(tmp_path, """
        for name in "open", *range(5):
            assert (h5py.File(f"{name}.h5")["d"][...] == field(64, 4096)).all()
    """)


def test_a_full_disk_is_an_error_by_the_close(tmp_path):
    job = script(tmp_path, """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))
        try:
            with h5py.File("a.h5", "w") as f:
                f.create_dataset("d", data=field(64, 4096), chunks=(16, 4096), **GZIP)
        except (OSError, RuntimeError, ValueError):
            os._exit(3)
    """, {"SERIAL": 1}, check=False)
    assert job.status == 3 and "File too large" in job.lines("error")[0].text


def test_swmr_and_other_drivers_are_forwarded_with_their_reasons(tmp_path):
    job = script(tmp_path, """
        with h5py.File("a.h5", "w", libver="latest") as f:
            d = f.create_dataset("d", (8, 100), "i4", chunks=(4, 100), **GZIP)
            d[0] = 1
            f.swmr_mode = True
            d[1] = 2
        h5py.File("b.h5", "w", driver="core").create_dataset("d", data=field(99), **GZIP)
    """, ON)
    assert [line.get("reason") for line in job.lines("route")] == [None, "swmr", "other-driver"]
    script(tmp_path, 'assert h5py.File("a.h5")["d"][...].sum() == 300')


def test_a_file_for_each_rank_in_a_parallel_build(tmp_path):
    script(tmp_path, WRITE.replace('"a.h5"', 'f"{rank}.h5"'), ON, ranks=2).assert_routed("/d", mode="serial")
    script(tmp_path, CHECK.replace("a.h5", "1.h5"))


def test_threads_share_a_large_chunk_and_do_not_change_its_bytes(tmp_path):
    for threads in 1, 3:
        script(tmp_path, f"""
            with h5py.File("{threads}.h5", "w") as f:
                f.create_dataset("d", data=field(3, 1000003), chunks=(3, 1000003), **GZIP)
        """, ON | {"THREADS": threads}).assert_routed("/d")
    script(tmp_path, """
        one, three = (h5py.File(f"{threads}.h5")["d"] for threads in (1, 3))
        assert one.id.read_direct_chunk((0, 0)) == three.id.read_direct_chunk((0, 0))
        assert (three[...] == field(3, 1000003)).all()
    """)


def test_a_build_without_mpi(tmp_path):
    library = library_variant("no-mpi", "--without-mpi", "--enable-werror", "CFLAGS=-O0")
    assert "mpi" not in run(["grep", "-E", "^(HDF5_CFLAGS|MPI_LIBS) =", library.parents[2] / "Makefile"],
                            cwd=SOURCE).stdout
    script(tmp_path, WRITE, ON, library=library).assert_routed("/d", mode="serial")
    script(tmp_path, CHECK)


def test_a_single_chunk_in_the_newest_format_reads_back_at_once(tmp_path):
    script(tmp_path, """
        with h5py.File("a.h5", "w", libver="latest") as f:
            d = f.create_dataset("d", data=field(999), chunks=(999,), **GZIP)
            f.flush()
            assert (d[...] == field(999)).all()
    """, ON)


def test_unshuffled_real_data_keeps_to_the_size_allowance(tmp_path):
    run(["nccopy", "-k", "nc4", OCEAN, tmp_path / "in.nc"])
    source = """
        values = h5py.File("in.nc")["TEMP"][...].ravel()[:6 << 18]
        with h5py.File("a.h5", "w") as f:
            print(f.create_dataset("d", data=values, chunks=(1 << 18,), compression=4).id.get_storage_size())
    """
    ours = script(tmp_path, source, ON)
    ours.assert_routed("/d", mode="serial")
    assert int(ours.stdout) <= 1.03 * int(script(tmp_path, source).stdout)
