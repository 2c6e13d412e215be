"""What a program can see of a chunk cache that it would not have without h5sluice."""
import pytest

from harness.scripts import script

SERIAL = {"SERIAL": 1, "DEBUG": "route"}

# The settings, and what the program asks of a dataset of 64 by 8192 floats.
CACHES = pytest.mark.parametrize("settings, options", [
    (SERIAL, "dict(chunks=(64, 8192), fletcher32=True, **GZIP)"),
    (SERIAL | {"COMPRESS": "shuffle+gzip:1+fletcher32"}, "{}"),
], ids=["larger", "added"])


@CACHES
def test_a_flush_through_another_handle_stores_what_hdf5_alone_had_stored(tmp_path, settings, options):
    script(tmp_path, f"""
        f, again = h5py.File("a.h5", "w"), h5py.File("a.h5", "r+")
        d = f.create_dataset("d", (64, 8192), "f4", **{options})
        d[:5] = 7
        again.flush()
        os._exit(0)
    """, settings).assert_routed("/d", mode="serial")
    script(tmp_path, 'assert h5py.File("a.h5")["d"][...].sum() == 7 * 5 * 8192')


@CACHES
def test_a_full_disk_behind_an_external_link_is_an_error(tmp_path, settings, options):
    job = script(tmp_path, f"""
        import resource, signal
        with h5py.File("linked.h5", "w") as f:
            f.create_group("g")
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))
        try:
            with h5py.File("a.h5", "w") as f:
                f["link"] = h5py.ExternalLink("linked.h5", "/g")
                f["link"].create_dataset("d", (64, 8192), "f4", **{options})[:6] = field(6, 8192)
        except (OSError, RuntimeError, ValueError):
            os._exit(3)
    """, settings, check=False)
    assert job.status == 3


@pytest.mark.parametrize("source, copy", [("g/d", "copy"), ("g", "copy/d")])
@pytest.mark.parametrize("settings, options", [
    (SERIAL, "dict(chunks=(64, 4096), fletcher32=True, **GZIP)"),
    (SERIAL | {"COMPRESS": "shuffle+lz4"}, "dict(chunks=(4, 4096))"),
], ids=["larger", "added"])
def test_what_only_a_virtual_dataset_keeps_open_can_be_copied(tmp_path, settings, options, source, copy):
    script(tmp_path, f"""
        values = np.arange(64 * 8192, dtype="i8").reshape(64, -1) % 9
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("g/d", data=values, **{options})
            layout = h5py.VirtualLayout(d.shape, d.dtype)
            layout[:] = h5py.VirtualSource(".", "g/d", shape=d.shape)
            virtual = f.create_virtual_dataset("v", layout)
            virtual[0] = values[0] = 5
            del d
            f.copy("{source}", "copy")
            assert (f["{copy}"][...] == values).all()
    """, settings, env={"MALLOC_PERTURB_": 1}).assert_routed("/v", mode="serial")


@pytest.mark.parametrize("reopens", [False, True])
def test_a_lossy_filters_error_shows_at_once(tmp_path, reopens):
    script(tmp_path, f"""
        with h5py.File("a.h5", "w") as f:
            d = f.create_dataset("d", (64, 8192), "f4", chunks=(64, 8192), scaleoffset=1)
            if {reopens}:
                del d
                d = f["d"]
            d[...] = field(64, 8192)
            at_once = d[...]
        assert (h5py.File("a.h5")["d"][...] == at_once).all()
    """, SERIAL)


def test_a_read_that_costs_a_cached_chunk_fails(tmp_path):
    """To look a chunk up is to evict it, where HDF5's own read takes it from the cache."""
    job = script(tmp_path, """
        import resource, signal
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        values = field(12, 8192)
        d = h5py.File("a.h5", "w").create_dataset("d", values.shape, "f4", chunks=(4, 8192), **GZIP)
        d[:4] = values[:4]
        d.flush()
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("a.h5"), -1))
        for row in range(4, 12):
            d[row] = values[row]
        try:
            os._exit(0 if (d[...] == values).all() else 1)
        except OSError:
            os._exit(3)
    """, SERIAL | {"READS": 1}, check=False)
    assert job.status == 3 and "lost values" in job.lines("error")[0].text


@pytest.mark.parametrize("rows", [8, 64])
def test_datasets_that_were_contiguous_do_not_keep_their_chunks(tmp_path, rows):
    job = script(tmp_path, f"""
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        values, datasets = field(64, 2048), []
        with h5py.File("a.h5", "w") as f:
            for i in range(48):
                datasets.append(f.create_dataset(f"d{{i}}", values.shape, "f4"))
                for row in range(0, 64, {rows}):
                    datasets[i][row:row + {rows}] = values[row:row + {rows}]
                before = resident() if i <= 7 else before
            assert resident() - before < 10 * values.nbytes
    """, SERIAL | {"COMPRESS": "shuffle+gzip:1", "COMPRESS_MIN_BYTES": 0, "BUFFER": "4M", "DEBUG": "filter"})
    assert sum(int(line["raw_bytes"]) for line in job.lines("filter")) == 48 * 64 * 2048 * 4
    script(tmp_path, 'assert all((d[...] == field(64, 2048)).all() for d in h5py.File("a.h5").values())')
