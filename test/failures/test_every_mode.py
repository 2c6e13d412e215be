"""Failed allocations and failed I/O under each switch. in_any_mode.c says what must hold."""
from pathlib import Path

import pytest

from harness import DEBIAN, HDF5_1_14, HDF5_2, QUICK_OPENINGS, assert_file_routed, play

HERE = Path(__file__).parent
MPI_IO = ["memory", "reserve", "mpi_write", "mpi_read"]
JOURNALS = [*MPI_IO, "journal"]
SERIAL_IO = ["memory", "write", "read"]
GZIP = "shuffle+gzip:4"
RULE = f"* compress={GZIP} chunk=16x512"


@pytest.mark.parametrize("stack, ranks, settings, faults", [
    (DEBIAN, 2, {"READS": 1, "THREADS": 2}, MPI_IO),
    (HDF5_2, 2, {"DEFER": 1, "READS": 1}, JOURNALS),
    (DEBIAN, 2, {"COMPRESS": GZIP}, JOURNALS),
    (HDF5_1_14, 2, {"RULES": "rules"}, JOURNALS),
    (HDF5_1_14, 2, {"BACKGROUND": 1, "THREADS": 2}, JOURNALS),
    (DEBIAN, 1, {"BACKGROUND": 1, "THREADS": 2}, JOURNALS),
    (DEBIAN, 1, {"SERIAL": 1, "THREADS": 1}, SERIAL_IO),
    (HDF5_1_14, 1, {"SERIAL": 1, "READS": 1, "THREADS": 3}, SERIAL_IO),
    (HDF5_2, 1, {"SERIAL": 1, "COMPRESS": GZIP, "BACKGROUND": 1, "THREADS": 2}, SERIAL_IO),
    (DEBIAN, 1, {"SERIAL": 1, "READS": 1, "RULES": "rules", "THREADS": 2}, SERIAL_IO),
], ids=lambda value: "+".join(value) if isinstance(value, (dict, list)) else str(value))
def test_each_call_fails_in_turn(stack, ranks, settings, faults, memory_path):
    # With zlib's sizes, HDF5 cannot mend a serial file's chunk whose flush has failed.
    (memory_path / "rules").write_text(RULE + ("\n" if "SERIAL" in settings else " deflate=small\n"))
    env = dict(QUICK_OPENINGS)
    env |= {"TEST_UNFILTERED": 1} if {"COMPRESS", "RULES"} & set(settings) else {}
    env |= {"TEST_SERIAL_FILES": 1} if "SERIAL" in settings else {}
    library = stack.compile("faults.c", flags=["-D_GNU_SOURCE", "-shared", "-fPIC"])
    play(stack, ranks, HERE / "in_any_mode.c", memory_path, *faults, flags=[library], env=env, timeout=300,
         settings={"COMPRESS_MIN_BYTES": 1} | settings)
    for fault in faults:
        trials = memory_path.glob(f"{fault}_reopen-*.h5")
        unharmed = max(trials, key=lambda path: int(path.stem.split("-")[2]))
        assert_file_routed(unharmed, unharmed.stem)


@pytest.mark.parametrize("threads", [1, 3])
def test_serial_files_refuse_what_hdf5_refuses(stack, threads, tmp_path):
    program = stack.compile(HERE / "serial_refusals.c", "grid.c")
    alone = stack.mpirun(1, program, cwd=tmp_path, preload=False)
    ours = stack.mpirun(1, program, cwd=tmp_path, settings={"SERIAL": 1, "READS": 1, "THREADS": threads})
    assert ours.stdout == alone.stdout
    assert alone.stdout.count("fails") > 25 and "write replaced: succeeds, readable 1" in alone.stdout
    assert_file_routed(tmp_path / "refusals.h5", "d")
