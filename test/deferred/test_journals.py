"""The journals of deferred writes: long ones, damaged ones, and where they live."""
from pathlib import Path

from harness import DEBIAN, HDF5_1_14, play

HERE = Path(__file__).parent


def play_deferred(stack, ranks, source, folder, *scenarios, env=None, **settings):
    job = play(stack, ranks, HERE / source, folder, *scenarios, settings={"DEFER": 1} | settings,
               env=env, report=True)
    job.assert_routed(mode="deferred")
    return job


def test_more_pieces_than_memory_holds_apply_in_order(tmp_path):
    job = play_deferred(HDF5_1_14, 3, "long_journals.c", tmp_path, "windows_within_a_chunk",
                        "windows_across_chunks", DEBUG="owner")
    assert len(job.lines("owner", dataset="/windows_within_a_chunk")) > 1


def test_small_reads_between_small_writes_are_current(tmp_path):
    play_deferred(DEBIAN, 3, "long_journals.c", tmp_path, "reads_between_writes")


def test_reads_are_current_and_cost_no_more_late_in_a_run(tmp_path):
    play_deferred(HDF5_1_14, 2, "long_journals.c", tmp_path, "reads_of_overwritten_rows_keep_their_cost",
                  "wide_reads_of_appended_rows_keep_their_cost", "reads_of_a_long_history")


def test_a_commit_does_not_read_the_whole_index_for_each_window(tmp_path):
    play_deferred(HDF5_1_14, 2, "long_journals.c", tmp_path, "commits_of_overwritten_rows_are_linear")


def test_datasets_deleted_while_open_give_back_their_space(tmp_path):
    play_deferred(DEBIAN, 2, "deleted_while_open.c", tmp_path, "replaced_again_and_again",
                  "member_outlives_its_deleted_group")


def test_one_rank_reads_its_writes_under_collective_metadata(stack, tmp_path):
    play_deferred(stack, 2, "lone_read.c", tmp_path, "lone_read_under_collective_metadata")


def test_a_failed_commit_spares_other_datasets_and_is_tried_again(stack, tmp_path):
    job = play_deferred(stack, 2, "damaged_journal.c", tmp_path, "failed_dataset_stays_pending")
    assert {line["dataset"] for line in job.lines("error")} == {"/damaged"}


def test_the_folders_name_is_cut_to_fit(tmp_path):
    # OMPIO itself overruns a buffer on such a name.
    play_deferred(DEBIAN, 2, "journal_folder.c", tmp_path, "name_of_the_greatest_length",
                  env={"OMPI_MCA_io": "^ompio"})
    assert not list(tmp_path.glob("*.h5sluice"))


def test_a_symbolic_link_is_neither_swept_nor_used(tmp_path):
    kept = tmp_path / "elsewhere" / "0123456789abcdef" / "0.data"
    kept.parent.mkdir(parents=True)
    kept.write_text("not ours")
    for name in ("displaced", "without_a_folder"):
        (tmp_path / f"{name}.h5.h5sluice").symlink_to("elsewhere")
    job = play_deferred(DEBIAN, 2, "journal_folder.c", tmp_path, "displaced", "without_a_folder")
    assert {line["dataset"] for line in job.lines("error")} == {"/without_a_folder"}
    assert sorted((tmp_path / "elsewhere").rglob("*")) == [kept.parent, kept]


def test_journals_move_with_a_renamed_directory(tmp_path):
    assert play_deferred(DEBIAN, 2, "journal_folder.c", tmp_path, "directory_renamed_while_open").stderr == ""
    assert not list(tmp_path.rglob("*.h5sluice"))
