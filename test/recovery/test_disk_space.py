"""COMPRESS needs no more disk than the program would without it, and a full disk loses no write."""
import pytest

from short_job import ShortJob, Watch, journals_of, recover

RAW_BYTES = 224 * 8192 * 4


@pytest.mark.parametrize("story", ["independent_rows", "collective_rows", "deep_rows"])
def test_a_disk_little_larger_than_the_raw_data_is_enough(story, tmp_path):
    job, folder = ShortJob(story, "compress"), tmp_path / "job"
    job.on_small_disk(folder, RAW_BYTES * 107 // 100).play(folder)
    job.assert_whole(folder)
    assert (folder / "out.h5").stat().st_size < 0.7 * RAW_BYTES


@pytest.mark.parametrize("story", ["independent_rows", "collective_rows", "deep_rows"])
def test_the_file_and_its_journals_stay_below_the_raw_size(story, tmp_path):
    job, folder = ShortJob(story, "compress"), tmp_path / "job"
    watch = Watch(folder)
    job.on_small_disk(folder, 8 * RAW_BYTES).play(folder, watch=watch)
    job.assert_whole(folder)
    assert RAW_BYTES / 2 < max(call.disk_bytes for call in watch.calls()) < RAW_BYTES


@pytest.mark.parametrize("mode", ["defer", "compress"])
def test_a_failed_close_keeps_its_journals_until_there_is_room(mode, tmp_path):
    job, folder = ShortJob("released", mode), tmp_path / "job"
    filler = folder / "filler"
    played = job.on_small_disk(folder, 2 << 20).play(
        folder, "hold", env={"WHILE_OPEN": f"! head -c 2M /dev/zero >{filler} 2>/dev/null"})
    assert "the closing failed" in played.stdout and "h5sluice-recover" in played.stderr
    assert journals_of(folder, "*.index")

    filler.unlink()
    used_bytes = sum(-(-path.stat().st_size // 4096) * 4096 for path in folder.rglob("*") if path.is_file())
    assert "refused" in job.on_small_disk(folder, used_bytes + 8192).open(folder).stdout
    recover(folder)
    job.assert_whole(folder)
