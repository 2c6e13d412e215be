"""Wherever a job or its recovery is killed, every write that had returned is recovered."""
import shutil

import pytest

from harness import DEBIAN, HDF5_1_14, HDF5_2, HDF5_VERSIONS
from short_job import MODES, ShortJob, Watch, duplicate, journals_of, recover

STORIES = ["deep", "growing", "overwrite", "released", "crowded"]
USUAL = [
    ("deep", "defer", DEBIAN, False),
    ("deep", "compress", HDF5_1_14, True),
    ("growing", "defer", HDF5_2, True),
    ("growing", "compress", DEBIAN, False),
    ("overwrite", "defer", HDF5_1_14, False),
    ("overwrite", "compress", DEBIAN, True),
    ("released", "compress", HDF5_2, False),
    ("crowded", "defer", DEBIAN, False),
    ("crowded", "compress", HDF5_2, True),
]
EVERY = [(story, mode, stack, latest)
         for story in STORIES for mode in MODES for stack in HDF5_VERSIONS for latest in (False, True)]
CASES = [pytest.param(*case, marks=[] if case in USUAL else [pytest.mark.long],
                      id="-".join(map(str, case[:3])) + "-latest" * case[3]) for case in EVERY]


def play_with_copies(job, folder, **options):
    watch = Watch(folder, copies=True)
    job.play(folder, watch=watch, **options)
    job.assert_whole(folder)
    assert {"out.h5", "state", "0.data", "1.index"} <= {call.file for call in watch.calls()}
    return watch


@pytest.mark.parametrize("story, mode, stack, latest", CASES)
def test_the_next_opening_recovers_from_every_moment(story, mode, stack, latest, tmp_path):
    job = ShortJob(story, mode, stack, latest)
    watch = play_with_copies(job, tmp_path / "job")
    assert "incomplete" in job.verdicts(*watch.copies()) or latest, "no moment needs the journals"
    if story == "crowded":
        assert [log for copy in watch.copies() for log in journals_of(copy, "0.redo")
                if b"/second" in log.read_bytes()]
    if (story, mode) == ("released", "compress"):
        assert [call for call in watch.calls() if "fallocate" in call.name and call.file == "0.data"]

    opening = job.open(*watch.copies())
    job.assert_whole(*watch.copies())
    assert "incomplete" not in opening.stderr
    shutil.rmtree(watch.copies_folder)


@pytest.mark.parametrize("mode", ["compress", pytest.param("defer", marks=pytest.mark.long)])
def test_a_job_on_several_hosts_is_recovered_by_several_ranks(mode, tmp_path):
    job = ShortJob("deep", mode)
    copies = play_with_copies(job, tmp_path / "job", hosts=[1, 1]).copies()[::3]
    job.open(*copies, ranks=2)
    job.assert_whole(*copies)


@pytest.mark.parametrize("story, mode, latest, moments", [
    ("deep", "defer", True, 1),
    ("released", "compress", False, 1),
    *(pytest.param(story, mode, latest, 6, marks=pytest.mark.long)
      for story in STORIES for mode in MODES for latest in (False, True)),
])
def test_recovery_can_be_killed_at_every_moment(story, mode, latest, moments, tmp_path):
    job = ShortJob(story, mode, latest=latest)
    in_commits = [copy for copy in play_with_copies(job, tmp_path / "job").copies()
                  if journals_of(copy, "*.undo") and journals_of(copy, "*.index")]
    for i in range(1, moments + 1):
        folder = duplicate(in_commits[len(in_commits) * i // (moments + 1)], tmp_path / f"recovery{i}")
        watch = Watch(folder, copies=True)
        recover(folder, watch)
        assert "incomplete" not in job.open(*watch.copies()).stderr
        job.assert_whole(folder, *watch.copies())
        shutil.rmtree(watch.copies_folder)


def test_recovery_that_creates_datasets_can_be_killed_at_every_moment(tmp_path):
    job = ShortJob("crowded_to_the_end", "defer")
    folder = job.abandon(tmp_path / "job")
    assert b"/second" in journals_of(folder, "0.redo")[0].read_bytes()
    watch = Watch(folder, copies=True)
    recover(folder, watch)
    assert "incomplete" not in job.open(*watch.copies()).stderr
    job.assert_whole(folder, *watch.copies())


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("stride", [79, pytest.param(1, marks=pytest.mark.long)])
def test_the_command_recovers_from_real_kills(mode, stride, tmp_path):
    """The other tests work on copies, which have no locks and no dying ranks."""
    job = ShortJob("deep", mode)
    for number in range(stride, 1000, stride):
        folder = tmp_path / str(number)
        watch = Watch(folder, kill_at=number)
        killed = job.play(folder, watch=watch, check=False).status != 0
        assert not killed or len(watch.calls()) == number
        recover(folder)
        job.assert_whole(folder)
        if not killed:
            break
    assert stride < number and not killed
