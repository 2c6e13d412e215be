"""A job in which only some ranks have the library hangs, and has to say why. That takes 30 s."""
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py

from harness import DEBIAN, LIBRARY

HERE = Path(__file__).parent

# The rank that warns then ends the job, so what it printed before it was still waiting.
ON_ONE_RANK = """
[ "$OMPI_COMM_WORLD_RANK" = "$0" ] || exec "$2" "$3" "$4"
LD_PRELOAD=$1 H5SLUICE_QUIET=1 "$2" "$3" "$4" 2>"$4.err" &
until [ -s "$4.err" ]; do sleep 0.2; done
sleep 0.5
kill $! && echo still waiting
cat "$4.err" >&2
exit 1
"""


def test_a_rank_that_waits_for_ranks_without_the_library_says_so(tmp_path):
    program = DEBIAN.compile(HERE / "late_opening.c")

    def with_library_on(rank, action):
        name = f"{action}{rank}.h5"
        h5py.File(tmp_path / name, "w").close()
        job = DEBIAN.mpirun(2, "sh", "-c", ON_ONE_RANK, rank, LIBRARY, program, action, name, preload=False,
                            cwd=tmp_path, check=False, timeout=90)
        [warning] = job.lines()
        assert (warning.rank, warning.category, job.stdout) == (rank, "warning", "still waiting\n")
        assert all(words in warning.text for words in (name, "30 s", "-x LD_PRELOAD", "h5sluice -- PROGRAM"))

    def with_late_rank(action):
        return DEBIAN.mpirun(2, program, action, f"{action}.h5", cwd=tmp_path).lines()

    began = time.monotonic()
    with ThreadPoolExecutor(6) as pool:
        futures = []
        for task in [(with_late_rank, "late-at-first"), (with_late_rank, "late-again"),
                     *((with_library_on, rank, action) for rank in (0, 1) for action in ("create", "read"))]:
            futures.append(pool.submit(*task))
            time.sleep(0.2)  # Open MPI's jobs race to make the folder of their sessions
        [warning], after_all_have_met, *_ = [future.result() for future in futures]
    assert "only late" in warning.text and after_all_have_met == [] and time.monotonic() - began > 30
