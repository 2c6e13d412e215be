"""A long series of creations takes few checkpoints, and all of it is recovered even so."""
import sys

import h5py
import numpy as np
import pytest

from harness import HDF5_1_14, HDF5_2
from harness.scripts import script
from short_job import ShortJob, journals_of, recover

CROWD = """
file = shared("out.h5", "w")
def make(name, value, **options):
    dataset = file.create_dataset(name, (ranks, 10), "i4", chunks=(1, 10), **GZIP, **options)
    dataset[rank] = value
    return dataset
for number in range(40):
    make(f"crowd{number}", number)
"""


def abandon(folder, text):
    """Gives the number of checkpoints, which is the upper half of the epoch."""
    script(folder, CROWD + text + "\ncomm.Barrier(); os._exit(0)", {"DEFER": 1}, ranks=2, check=False)
    [state] = journals_of(folder, "state")
    return int.from_bytes(state.read_bytes()[24:32], sys.byteorder) >> 32


def recovered(folder):
    assert "has been recovered" in recover(folder).stderr and not journals_of(folder)
    return h5py.File(folder / "out.h5")


def test_thousands_of_datasets_take_few_checkpoints(tmp_path):
    """Their metadata is larger than HDF5's cache."""
    checkpoints = abandon(tmp_path, "for n in range(1500): make(f'group{n // 700}/{n}', n)")
    assert 32 < checkpoints < 60
    with recovered(tmp_path) as file:
        assert [n for n in range(1500) if (file[f"group{n // 700}/{n}"][...] != n).any()] == []


def test_a_small_metadata_cache_leaves_no_torn_file(tmp_path):
    abandon(tmp_path, """
config = file.id.get_mdc_config()
config.set_initial_size = True
config.initial_size = config.min_size = config.max_size = 32768
file.id.set_mdc_config(config)
for n in range(180): make(str(n), n)
""")
    with recovered(tmp_path) as file:
        assert [n for n in range(180) if (file[str(n)][...] != n).any()] == []


def test_a_dataset_is_created_again_as_it_was(tmp_path):
    checkpoints = abandon(tmp_path, """
pairs = file.create_dataset("a/b/pairs", (3, 5), ">f8,u2", maxshape=(None, 9), chunks=(2, 4), fletcher32=True,
                            compression="gzip", compression_opts=7)
pairs[rank] = np.full(5, 1 + rank, pairs.dtype)
make("filled", 1, fillvalue=-9, maxshape=(None, 10)).resize(5, 0)
""")
    assert checkpoints == 32
    with recovered(tmp_path) as file:
        pairs = file["a/b/pairs"]
        assert (pairs.dtype, pairs.maxshape, pairs.chunks) == (np.dtype(">f8,u2"), (None, 9), (2, 4))
        assert pairs.fletcher32 and pairs.compression_opts == 7
        assert pairs[:, 4].tolist() == [(1, 1), (2, 2), (0, 0)]
        assert file["filled"][:, 0].tolist() == [1, 1, -9, -9, -9]


@pytest.mark.parametrize("text, expected", [
    ("del file['crowd1']; make('crowd1', 77)", {"crowd1": 77}),
    ("file.move('crowd1', 'old'); make('crowd1', 77)", {"crowd1": 77, "old": 1}),
    ("new = file.create_dataset('new', (2, 10), 'i4', **GZIP); file.flush(); file.move('new', 'moved');"
     "file.flush(); new[rank] = 77", {"moved": 77}),
    ("file['linked'] = make(None, 77)", {"linked": 77}),
], ids=["deleted", "moved_away",   "moved_itself", "anonymous"])
def test_writes_follow_their_dataset_when_names_change(text, expected, tmp_path):
    abandon(tmp_path, text)
    with recovered(tmp_path) as file:
        assert {name: np.unique(file[name]).item() for name in expected} == expected
        assert "new" not in file


@pytest.mark.parametrize("stack", [HDF5_1_14, HDF5_2], ids=str)
def test_an_older_hdf5_repeats_the_creations_of_a_newer_one(stack, tmp_path):
    job = ShortJob("crowded_to_the_end", "compress", stack)
    recover(job.abandon(tmp_path))
    job.assert_whole(tmp_path)
