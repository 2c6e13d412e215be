"""
Proves routing by the file alone, so that a job can run with nothing set. HDF5 deflates with zlib, and
h5sluice by default with encoders of its own, whose bytes differ: from level 2 on, even in the header.
Some chunks of 500 to 2,000 stored bytes keep zlib's encoding, so a dataset of a few such may bear no sign.
"""
import zlib

import h5py


def has_own_encoding(dataset):
    """Whether some chunk is not as zlib would make it. None if deflate did not make the stored bytes."""
    creation = dataset.id.get_create_plist()
    filters = [creation.get_filter(i) for i in range(creation.get_nfilters())]
    if not filters or filters[-1][0] != h5py.h5z.FILTER_DEFLATE:
        return None
    [level] = filters[-1][2]
    for index in range(dataset.id.get_num_chunks()):
        corner = dataset.id.get_chunk_info(index).chunk_offset
        mask, stored = dataset.id.read_direct_chunk(corner)
        at_edge = any(start + size > end for start, size, end in zip(corner, dataset.chunks, dataset.shape))
        try:
            if mask == 0 and zlib.compress(zlib.decompress(stored), level) != stored:
                return True
        except zlib.error:
            assert at_edge, f"the chunk at {corner} is no zlib stream"  # edges may be left unfiltered
    return False


def assert_file_routed(path, *datasets):
    assert datasets
    with h5py.File(path) as file:
        for name in datasets:
            assert has_own_encoding(file[name]), f"nothing shows that h5sluice stored {name} in {path}"


def assert_grids_routed(folder, *names):
    """These grids, or all that play() left in the folder, were stored by h5sluice."""
    models = [folder / f"{name}.expected" for name in names] or sorted(folder.glob("*.expected"))
    assert models, f"no grid in {folder}"
    for model in models:
        with model.open("rb") as lines:
            path, name = (lines.readline().decode().strip() for _ in range(2))
        assert_file_routed(folder / path, name)
