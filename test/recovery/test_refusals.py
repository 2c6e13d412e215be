"""Journals that cannot be trusted, or that are not this opening's to apply, are left alone with a warning."""
import os
import shutil
import sys
import tarfile

import h5py
import pytest

from harness import DEBIAN, HDF5_2, LIBRARY, run
from short_job import HERE, RECOVER, ShortJob, Watch, duplicate, journals_of, preloadable, recover


@pytest.fixture(scope="module")
def job():
    return ShortJob("unflushed", "defer")


@pytest.fixture(scope="module")
def abandoned(job, tmp_path_factory):
    folder = job.abandon(tmp_path_factory.mktemp("abandoned"))
    assert job.verdicts(folder) == ["incomplete"]
    return folder


@pytest.fixture(scope="module")
def in_commit(job, tmp_path_factory):
    """Killed in its closing, with as many undo records as it ever has."""
    folder = tmp_path_factory.mktemp("in_commit") / "job"
    watch = Watch(folder, copies=True)
    job.play(folder, watch=watch)
    return max((copy for copy in watch.copies() if len(journals_of(copy, "*.index")) == 2
                and (copy / "returned.0").stat().st_size == 8),
               key=lambda copy: sum(path.stat().st_size for path in journals_of(copy, "*.undo")))


@pytest.fixture
def folder(abandoned, tmp_path):
    return duplicate(abandoned, tmp_path / "job")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(folder, cause):
    before = contents(folder)
    refusal = recover(folder, check=False)
    assert refusal.status == 1 and cause in refusal.stderr, str(refusal)
    assert contents(folder) == before


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


def test_the_command_exits_with_0_once_nothing_is_left(job, folder):
    assert "has been recovered" in recover(folder).stderr
    job.assert_whole(folder)
    assert not (folder / "out.h5.h5sluice").exists()
    assert recover(folder).stderr == ""


@pytest.mark.parametrize("words", [[], ["--force"], ["absent.h5"], ["out.h5.h5sluice"], ["out.h5", "out.h5"]])
def test_the_command_exits_with_2_for_a_bad_call(words, folder):
    refusal = run([RECOVER, *words], cwd=folder, check=False)
    assert refusal.status == 2 and refusal.stderr and journals_of(folder)


def replace(path):
    with h5py.File(path.with_name("other.h5"), "w") as file:
        file["first"] = range(10000)
    path.with_name("other.h5").replace(path)


def write_in_place(path):
    with h5py.File(path, "r+") as file:
        file["first"][0] = file["first"][0][::-1]


def add_dataset(path):
    with h5py.File(path, "r+") as file:
        file["more"] = range(10000)


def empty(path):
    path.write_bytes(b"")


@pytest.mark.parametrize("change", [replace, write_in_place, add_dataset, empty])
def test_journals_are_never_applied_to_a_changed_file(change, job, folder):
    change(folder / "out.h5")
    assert_refused(folder, "replaced or written since")
    if change is write_in_place:
        before = (folder / "out.h5").read_bytes()
        assert "replaced or written since" in job.open(folder).stderr
        assert (folder / "out.h5").read_bytes() == before
        assert_refused(folder, "replaced or written since")


def test_journals_do_not_fit_the_finished_file_of_the_same_job(job, folder, tmp_path):
    job.play(tmp_path / "again")
    shutil.copyfile(tmp_path / "again" / "out.h5", folder / "out.h5")
    assert_refused(folder, "replaced or written since")


def test_creating_the_file_anew_discards_its_journals(job, folder):
    job.play(folder)
    job.assert_whole(folder)


def test_a_read_only_opening_warns_and_changes_nothing(job, folder):
    before = contents(folder)
    serial = run([job.program, "check", job.words, folder], env={"LD_PRELOAD": LIBRARY})
    parallel = DEBIAN.mpirun(2, job.program, "look", job.words, folder)
    for opening in serial, parallel:
        [warning] = opening.lines("warning")
        assert "is incomplete" in warning.text and "read-only" in warning.text
    assert contents(folder) == before


def test_a_writable_opening_without_mpi_warns(job, folder):
    opening = run([job.program, "touch", job.words, folder], env={"LD_PRELOAD": LIBRARY})
    [warning] = opening.lines("warning")
    assert "is incomplete" in warning.text and "MPI is not running" in warning.text
    assert journals_of(folder, "*.index")


def test_a_running_jobs_journals_are_left_alone(job, tmp_path):
    played = job.play(tmp_path, "hold", env={"WHILE_OPEN": f"{RECOVER} {tmp_path}/out.h5; test $? = 1"})
    assert "still open in a running job" in played.stderr
    job.assert_whole(tmp_path)


def test_an_unknown_version_is_refused(job, folder):
    [state] = journals_of(folder, "state")
    with state.open("r+b") as file:
        file.seek(8)
        file.write((2).to_bytes(4, sys.byteorder))
    assert_refused(folder, "of version 2")
    before = contents(folder)
    serial = run([job.program, "touch", job.words, folder], env={"LD_PRELOAD": LIBRARY})
    assert "refused" in serial.stdout and "refused" in job.open(folder).stdout and contents(folder) == before


def test_journals_outlast_a_passing_fault_at_any_call(job, in_commit, tmp_path):
    folders = [duplicate(in_commit, tmp_path / f"fault{number}") for number in range(1, 260)]
    opening = job.open(*folders, preload=[LIBRARY, preloadable("passing_fault.c")])
    assert "fault40: " in opening.stdout and f"{folders[-1].name}: " not in opening.stdout
    assert "refused" in opening.stdout and "they are kept" in opening.stderr
    assert "remove that folder" not in opening.stderr
    assert "incomplete" not in job.open(*folders).stderr
    job.assert_whole(*folders)


def test_journals_outlast_an_hdf5_that_is_too_old_for_their_file(job, tmp_path):
    newer = ShortJob("unflushed", "defer", HDF5_2, latest=True)
    refusal = recover(newer.abandon(tmp_path), check=False)
    assert refusal.status == 1 and "newer HDF5" in refusal.stderr
    assert "remove that folder" not in refusal.stderr
    assert "refused" in job.open(tmp_path).stdout
    assert "has been recovered" in newer.open(tmp_path).stderr
    newer.assert_whole(tmp_path)


def test_a_damaged_chunk_of_the_file_is_no_proof_against_the_journals(job, folder):
    with h5py.File(folder / "out.h5") as file:
        chunk = file["first"].id.get_chunk_info(0)
    flip(folder / "out.h5", chunk.byte_offset + chunk.size - 1)
    assert "refused" in job.open(folder).stdout
    flip(folder / "out.h5", chunk.byte_offset + chunk.size - 1)
    recover(folder)
    job.assert_whole(folder)


def test_a_folder_without_a_state_is_discarded(job, folder):
    """A kill can leave one, since the state is removed first."""
    journals_of(folder, "state")[0].unlink()
    before = (folder / "out.h5").read_bytes()
    recover(folder)
    assert not (folder / "out.h5.h5sluice").exists() and (folder / "out.h5").read_bytes() == before


def test_a_torn_record_is_left_out_and_the_rest_applied(job, folder):
    [index] = journals_of(folder, "1.index")
    os.truncate(index, index.stat().st_size - 8)
    assert "torn record" in recover(folder).stderr
    assert job.verdicts(folder) == ["incomplete"]
    os.truncate(folder / "returned.1", 7)
    job.assert_whole(folder)


@pytest.mark.parametrize("name, cause", [
    ("state", "state of the journals is damaged"),
    ("0.index", "0.index is damaged"),
    ("1.data", "1.data is damaged"),
    ("0.undo", "0.undo is damaged"),
])
def test_the_command_names_a_damaged_journal(name, cause, job, in_commit, tmp_path):
    folder = duplicate(in_commit, tmp_path / "job")
    flip(journals_of(folder, name)[0], 50)
    refusal = recover(folder, check=False)
    assert refusal.status == 1 and cause in refusal.stderr, str(refusal)
    assert job.verdicts(folder) != ["wrong"]

    flip(journals_of(folder, name)[0], 50)
    recover(folder)
    job.assert_whole(folder)


@pytest.mark.parametrize("places", [6, pytest.param(100, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", ["state", "0.index", "1.data", "0.undo"])
def test_damage_anywhere_gives_a_warning_and_no_wrong_value(name, places, job, in_commit, tmp_path):
    size = journals_of(in_commit, name)[0].stat().st_size
    folders = []
    # A shorter undo log, or an index that ends between records, looks like that of a job killed sooner.
    for offset in sorted({(size - 2) * i // places | 1 for i in range(places)}):
        for harm in [flip] + [os.truncate] * (name != "0.undo"):
            folders.append(duplicate(in_commit, tmp_path / f"{harm.__name__}{offset}"))
            harm(journals_of(folders[-1], name)[0], offset)

    opening = job.open(*folders)
    warnings = [line.text for line in opening.lines("warning") if "been recovered" not in line.text]
    for folder, verdict in zip(folders, job.verdicts(*folders)):
        assert verdict != "wrong", folder
        assert [text for text in warnings if f"{folder}/out.h5" in text] or verdict == "ok", folder


@pytest.mark.skipif(sys.byteorder != "little", reason="the sample is from a little-endian machine")
@pytest.mark.parametrize("sample, story, mode", [("version_1", "sample", "compress"),
                                                 ("version_1_deferred", "growing", "defer")])
def test_a_stored_sample_of_version_1_is_recovered(sample, story, mode, tmp_path):
    """
    Each is its story, killed within the last commit, as an earlier h5sluice left it. They have plain and
    packed pieces, undo records, and an extent to restore. Never make one anew; add another.
    """
    with tarfile.open(HERE / f"{sample}.tar.gz") as archive:
        archive.extractall(tmp_path)
    for path in tmp_path.rglob("*"):
        os.chown(path, os.geteuid(), os.getegid())
        path.chmod(0o700)
    job = ShortJob(story, mode)
    assert job.verdicts(tmp_path) != ["ok"]
    recover(tmp_path)
    job.assert_whole(tmp_path)
