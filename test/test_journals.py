"""The journals of deferred writes: long ones, damaged ones, and where they live."""
from harness import DEBIAN, HDF5_1_14, play

DEFER = {"DEFER": 1}


def test_more_pieces_than_memory_holds_apply_in_order(tmp_path):
    job = play(HDF5_1_14, 3, "backlog.c", tmp_path, "windows_within_a_chunk", "windows_across_chunks",
               settings=DEFER | {"DEBUG": "route,owner"})
    job.assert_routed(mode="deferred")
    assert len(job.lines("owner", dataset="/windows_within_a_chunk")) > 1


def test_small_reads_between_small_writes_are_current(tmp_path):
    job = play(DEBIAN, 3, "backlog.c", tmp_path, "reads_between_writes", settings=DEFER)
    job.assert_routed(mode="deferred")


def test_reads_are_current_and_cost_no_more_late_in_a_run(tmp_path):
    job = play(HDF5_1_14, 2, "backlog.c", tmp_path, "reads_of_overwritten_rows_keep_their_cost",
               "wide_reads_of_appended_rows_keep_their_cost", "reads_of_a_long_history", settings=DEFER)
    job.assert_routed(mode="deferred")


def test_a_commit_does_not_read_the_whole_index_for_each_window(tmp_path):
    job = play(HDF5_1_14, 2, "backlog.c", tmp_path, "commits_of_overwritten_rows_are_linear", settings=DEFER)
    job.assert_routed(mode="deferred")


def test_datasets_deleted_while_open_give_back_their_space(tmp_path):
    job = play(DEBIAN, 2, "backlog.c", tmp_path, "replaced_again_and_again",
               "member_outlives_its_deleted_group", settings=DEFER)
    job.assert_routed(mode="deferred")


def test_one_rank_reads_its_writes_under_collective_metadata(stack, tmp_path):
    job = play(stack, 2, "backlog.c", tmp_path, "lone_read_under_collective_metadata", settings=DEFER)
    job.assert_routed(mode="deferred")


def test_a_failed_commit_spares_other_datasets_and_is_tried_again(stack, tmp_path):
    job = play(stack, 2, "backlog.c", tmp_path, "failed_dataset_stays_pending", settings=DEFER)
    job.assert_routed(mode="deferred")
    assert {line["dataset"] for line in job.lines("error")} == {"/damaged"}


def test_the_folders_name_is_cut_to_fit(tmp_path):
    # OMPIO itself overruns a buffer on such a name.
    job = play(DEBIAN, 2, "backlog.c", tmp_path, "name_of_the_greatest_length", settings=DEFER,
               env={"OMPI_MCA_io": "^ompio"})
    job.assert_routed(mode="deferred")
    assert not list(tmp_path.glob("*.h5sluice"))


def test_a_symbolic_link_is_neither_swept_nor_used(tmp_path):
    kept = tmp_path / "elsewhere" / "0123456789abcdef" / "0.data"
    kept.parent.mkdir(parents=True)
    kept.write_text("not ours")
    for name in ("displaced", "homeless"):
        (tmp_path / f"{name}.h5.h5sluice").symlink_to("elsewhere")
    job = play(DEBIAN, 2, "backlog.c", tmp_path, "displaced", "homeless", settings=DEFER)
    job.assert_routed(mode="deferred")
    assert {line["dataset"] for line in job.lines("error")} == {"/homeless"}
    assert sorted((tmp_path / "elsewhere").rglob("*")) == [kept.parent, kept]
