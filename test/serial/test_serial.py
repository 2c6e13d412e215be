"""H5SLUICE_SERIAL, with ordinary programs. The differential test has the selections and the types."""
import pytest

from harness import SOURCE, assert_file_routed, library_variant, run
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
    assert len(job.lines("filter")) == 4
    assert_file_routed(tmp_path / "a.h5", "d")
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
def test_every_way_to_a_dataset_sees_what_was_written(tmp_path, reads):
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


def test_a_flush_stores_what_was_written(tmp_path):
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


@pytest.mark.parametrize("writes", ["d[...] = values", "for i in range(64): d[i] = values[i]"],
                         ids=["whole", "rows"])
def test_a_full_disk_is_an_error_by_the_close(tmp_path, writes):
    """The rows fit the larger cache, so only the dataset's close fails, and h5py cannot raise that."""
    job = script(tmp_path, f"""
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200000, 200000))
        values = field(64, 8192)
        try:
            with h5py.File("a.h5", "w") as f:
                d = f.create_dataset("d", values.shape, "f4", chunks=(64, 4096), **GZIP)
                {writes}
                del d
        except (OSError, RuntimeError, ValueError):
            os._exit(3)
    """, {"SERIAL": 1}, check=False)
    assert job.status == 3
    assert ("File too large" if "..." in writes else "lost values") in job.lines("error")[0].text


def test_a_write_that_failed_can_be_made_again(tmp_path):
    script(tmp_path, """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (2, 1 << 17), "f4", chunks=(1, 1 << 17), **GZIP)
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, resource.RLIM_INFINITY))
            try:
                d[0] = field(1 << 17)
            except OSError:
                resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
                d[0] = field(1 << 17)
                d.attrs["again"] = True
    """, ON)
    script(tmp_path, """
        d = h5py.File("a.h5")["d"]
        assert d.attrs["again"] and (d[0] == field(1 << 17)).all()
    """)


OTHER_WAYS = {
    "swmr": 'f = h5py.File("a.h5", "w", libver="latest"); d = create(f); f.swmr_mode = True',
    "core": 'f = h5py.File("a.h5", "w", driver="core"); d = create(f)',
    "family": 'f = h5py.File("a%d.h5", "w", driver="family"); d = create(f); os.symlink("a0.h5", "a.h5")',
    "file-object": 'f = h5py.File(open("a.h5", "w+b", buffering=0), "w"); d = create(f)',
    "external-link": 'create(h5py.File("a.h5", "w")); f = h5py.File("b.h5", "w"); '
                     'f["l"] = h5py.ExternalLink("a.h5", "d"); d = f["l"]',
    "virtual": 'layout = h5py.VirtualLayout((64, 4096), "f4"); '
               'layout[:] = h5py.VirtualSource(create(h5py.File("a.h5", "w"))); '
               'f = h5py.File("b.h5", "w"); d = f.create_virtual_dataset("v", layout)',
}


@pytest.mark.parametrize("way", OTHER_WAYS)
def test_other_drivers_and_indirect_writes_gain_too(tmp_path, way):
    job = script(tmp_path, f"""
        def create(f):
            return f.create_dataset("d", (64, 4096), "f4", chunks=(16, 4096), **GZIP)
        {OTHER_WAYS[way]}
        for row in range(0, 64, 8):
            d[row:row + 8] = field(64, 4096)[row:row + 8]
        del d
        f.close()
    """, ON)
    assert len(job.lines("filter")) == 4
    driver = '"a%d.h5", driver="family"' if way == "family" else '"a.h5"'
    script(tmp_path, CHECK.replace('"a.h5"', driver))
    assert way == "family" or not assert_file_routed(tmp_path / "a.h5", "d")


def test_other_callers_of_zlib_and_spared_datasets_get_zlibs_bytes(tmp_path):
    (tmp_path / "rules").write_text("/off disable=yes\n/same deflate=zlib\n")
    script(tmp_path, """
        import ctypes, zlib
        values = field(8, 4096)
        with h5py.File("a.h5", "w") as f:
            open_ones = [f.create_dataset(name, data=values, chunks=(1, 4096), compression=4)
                         for name in ("off", "ours", "same")]
            f.flush()
            expected = zlib.compress(values[0], 4)
            assert [d.id.read_direct_chunk((0, 0))[1] == expected for d in open_ones] == [True, False, True]
            out, size = ctypes.create_string_buffer(20000), ctypes.c_ulong(20000)
            compress2 = ctypes.CDLL("libz.so.1").compress2
            compress2(out, ctypes.byref(size), values[0].tobytes(), ctypes.c_ulong(16384), 4)
            assert out[:size.value] == expected
    """, ON | {"RULES": "rules"})


def test_whole_chunks_are_stored_within_the_call_and_the_rest_goes_to_hdf5(tmp_path):
    job = script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (100, 5000), "f4", chunks=(16, 2048), fillvalue=7, **GZIP)
            d[3:, 100:] = field(97, 4900, dtype="f8")
    """, ON | {"DEBUG": "io"})
    assert sum(int(line["chunks"]) for line in job.lines("io", strategy="serial")) == 6 * 2
    script(tmp_path, """
        expected = np.full((100, 5000), 7, "f4")
        expected[3:, 100:] = field(97, 4900, dtype="f8")
        assert (h5py.File("a.h5")["d"][...] == expected).all()
    """)


def test_small_whole_chunks_are_encoded_ahead_unless_they_change(tmp_path):
    job = script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (64, 4096), "f4", chunks=(1, 4096), **GZIP)
            for row, values in enumerate(field(64, 4096)):
                d[row] = values
                if row >= 60:
                    d[row, 1] = -1
    """, ON)
    assert [line["ahead"] for line in job.lines("filter")][20:] == ["yes"] * 40 + ["no"] * 4
    script(tmp_path, """
        expected = field(64, 4096)
        expected[60:, 1] = -1
        assert (h5py.File("a.h5")["d"][...] == expected).all()
    """)


def test_what_hdf5s_cache_absorbs_is_not_filtered_each_time(tmp_path):
    job = script(tmp_path, """
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (2, 1 << 17), "f4", chunks=(1, 1 << 17), maxshape=(None, None), **GZIP)
            for step in range(50):
                d[0] = field(1 << 17, seed=step)
                assert (d[0] == field(1 << 17, seed=step)).all()
                d.resize(2 + step % 2, 0)
                f.copy(f.create_group(f"g{step}"), f"copy{step}")
    """, ON | {"READS": 1})
    assert len(job.lines("filter")) == 2


@pytest.mark.parametrize("reopens", [False, True])
@pytest.mark.parametrize("buffer, times", [("64M", 1), ("2M", 8)])
def test_a_row_of_chunks_stays_in_hdf5s_cache_if_buffer_allows(tmp_path, reopens, buffer, times):
    job = script(tmp_path, f"""
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (8, 1 << 17), "f4", chunks=(8, 1 << 14), **GZIP)
            if {reopens}:
                del d
                d = f["d"]
            for row, values in enumerate(field(8, 1 << 17)):
                d[row] = values
    """, ON | {"BUFFER": buffer})
    assert len(job.lines("filter")) == 8 * times
    script(tmp_path, 'assert (h5py.File("a.h5")["d"][...] == field(8, 1 << 17)).all()')


def test_a_larger_cache_does_not_show_in_copies_and_queries(tmp_path):
    script(tmp_path, """
        values = np.arange(4 << 18, dtype="i4").reshape(4, -1) % 9
        with h5py.File("a.h5", "w", libver="latest") as f:
            single = f.create_dataset("single", values.shape, "i4", chunks=values.shape, **GZIP)
            summed = f.create_dataset("summed", values.shape, "i4", chunks=(4, 1 << 16), fletcher32=True,
                                      **GZIP)
            single[0] = summed[0] = values[0]
            assert single.id.get_storage_size() > 0
            f.copy(summed, "copy")
            assert (f["copy"][0] == values[0]).all()
    """, ON, env={"MALLOC_CHECK_": 3})


def test_closed_datasets_give_their_memory_back(tmp_path):
    job = script(tmp_path, """
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        values, files = field(8, 1 << 17), []
        for i in range(24):
            files.append(h5py.File(f"{i}.h5", "w"))
            d = files[-1].create_dataset("d", values.shape, "f4", chunks=(8, 1 << 14), **GZIP)
            d[:4], d[4:] = values[:4], values[4:]
            d[:, 0], d[...]
            del d
            before = resident() if i <= 3 else before
        print(resident() - before)
    """, {"SERIAL": 1, "READS": 1, "THREADS": 2})
    assert int(job.stdout) < 30 << 20


def test_the_file_is_the_same_for_any_number_of_threads(tmp_path):
    for threads in 1, 2, 5:
        script(tmp_path, f"""
            with h5py.File("{threads}.h5", "w") as f:
                sets = [f.create_dataset(str(rows), (200, 4096), "f4", chunks=(rows, 4096), track_times=False,
                                         **GZIP) for rows in (1, 10, 40)]
                for row in range(0, 200, 10):
                    for d in sets:
                        d[row:row + 10] = field(10, 4096, seed=row)
                f.create_dataset("whole", data=field(200, 4096), chunks=(30, 3000), track_times=False, **GZIP)
        """, {"SERIAL": 1, "THREADS": threads})
    assert len({(tmp_path / f"{threads}.h5").read_bytes() for threads in (1, 2, 5)}) == 1


def test_a_forked_child_leaves_its_parents_file_alone(tmp_path):
    script(tmp_path, """
        values = field(64, 4096)
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", values.shape, "f4", chunks=(1, 4096), **GZIP)
            for row in range(64):
                d[row] = values[row]
            wait, go = os.pipe()
            if os.fork() == 0:
                os.read(wait, 1)
                with h5py.File("child.h5", "w") as own:
                    own.create_dataset("d", data=values, chunks=(8, 4096), **GZIP)
                os._exit(0)
            f["plain"] = values
            f.flush()
            os.write(go, b"x")
            assert os.wait()[1] == 0
    """, ON)
    script(tmp_path, CHECK + CHECK.replace("assert", ";assert").replace('"d"', '"plain"') +
           CHECK.replace("assert", ";assert").replace("a.h5", "child.h5"))


def test_threads_in_two_libraries_do_not_wait_for_each_other(tmp_path):
    """One is stopped inside a callback of its HDF5, until the other has written a whole file."""
    script(tmp_path, """
        import io, threading, netCDF4
        def write_other():
            with netCDF4.Dataset("a.nc", "w") as other:
                other.createVariable("v", "f4", other.createDimension("x", 999), zlib=True)[:] = field(999)
        class Waiting(io.BytesIO):
            is_armed = False
            def write(self, data):
                if self.is_armed:
                    self.is_armed, thread = False, threading.Thread(target=write_other, daemon=True)
                    thread.start()
                    thread.join(30)
                    assert not thread.is_alive()
                return super().write(data)
        stream = Waiting()
        with h5py.File(stream, "w") as f:
            d = f.create_dataset("d", (64, 4096), "f4", chunks=(16, 4096), **GZIP)
            stream.is_armed = True
            d[...] = field(64, 4096)
        mapped = {line.split()[-1] for line in open("/proc/self/maps")}
        assert sum("libhdf5" in path and "_hl" not in path for path in mapped) == 2
    """, ON, env={"H5PY_ALWAYS_USE_MPI": 1, "MPI4PY_RC_INITIALIZE": 0}).assert_routed("/d")
    assert_file_routed(tmp_path / "a.nc", "v")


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
