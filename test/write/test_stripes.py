"""LINK_THRESHOLD=auto, on a file system that only claims to have stripes."""
from pathlib import Path

import pytest

from harness import DEBIAN
from harness.scripts import script


@pytest.mark.parametrize("is_lustre, hosts, columns, why", [
    (False, [1, 1], 64, "no-stripes"), (True, None, 64, "one-node"),
    (True, [1, 1], 64, "short-extents"), (True, [1, 1], 65536, "long-extents")])
def test_auto_links_only_short_extents_from_several_nodes(tmp_path, is_lustre, hosts, columns, why):
    mock = DEBIAN.compile(Path(__file__).with_name("lustre.c"),
                          flags=["-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,--as-needed"])
    job = script(tmp_path, f"""
        with shared("a.h5", "w") as f:
            d = f.create_dataset("d", (2, {columns}), "f4", chunks=(1, {columns}), **GZIP)
            with d.collective:
                d[rank] = field(2, {columns})[rank]
    """, {"DEBUG": "io"}, ranks=2, hosts=hosts, preload=[DEBIAN.library, *[mock] * is_lustre])
    strategy = "linked-chunk" if why == "short-extents" else "multi-chunk"
    assert len(job.lines("io", why=why, strategy=strategy)) == 2
    script(tmp_path, f'assert (h5py.File("a.h5")["d"][...] == field(2, {columns})).all()')
