"""THREADS=auto finds the spare cores on the job lines that people use. Each job is given two cores."""
import os
import re
from pathlib import Path

import pytest

from harness import DEBIAN, assert_grids_routed, check_grids

CORES = sorted(os.sched_getaffinity(0))[:2]
UNDER_SRUN = ["-u", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_NODEID=3"]


@pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
@pytest.mark.parametrize("ranks, variables, threads", [
    (1, [], 1),
    (1, ["OMP_PROC_BIND=true"], 1),
    (1, ["OMP_PLACES=threads", "OMP_NUM_THREADS=1"], 1),
    (2, [], 0),
    (2, ["SLURM_STEP_TASKS_PER_NODE=1(x2)", "SLURM_CPUS_PER_TASK=2"], 0),
    (2, [*UNDER_SRUN, "SLURM_STEP_TASKS_PER_NODE=4(x2),2,1(x8)"], 1),
    (2, [*UNDER_SRUN, "SLURM_STEP_TASKS_PER_NODE=1(x3),2"], 0),
    (2, [*UNDER_SRUN, "SLURM_STEP_TASKS_PER_NODE=2(x4)", "SLURM_CPUS_PER_TASK=2"], 1),
], ids=str)
def test_threads_beside_the_caller(ranks, variables, threads, tmp_path):
    program = DEBIAN.compile(Path(__file__).with_name("spare_cores.c"), "grid.c", "own_filters.c",
                             flags=["-D_GNU_SOURCE", "-fopenmp"])
    job = DEBIAN.mpirun(ranks, "taskset", "-c", ",".join(map(str, CORES)), "env", *variables, program,
                        cwd=tmp_path)
    assert re.findall(r"thread on (\d+) cores", job.stdout) == ["2"] * threads
    check_grids(DEBIAN, tmp_path)
    assert_grids_routed(tmp_path)
