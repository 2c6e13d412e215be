"""THREADS=auto keeps within the CPU quotas of cgroups. The trees are mocks, in a mount namespace."""
import os

import pytest

from harness import BUILD, DEBIAN, SOURCE, TESTS, run

MOCK = 'for f in cgroup mountinfo; do mount --bind "$f$OMPI_COMM_WORLD_RANK" /proc/$$/$f || exit; done'
IN_MOCK = ["unshare", *["--map-root-user"] * (os.geteuid() != 0), "--mount",
           "sh", "-c", MOCK + '; exec "$@"', "-"]
V2 = "30 20 0:30 {root} {top}/v\\0402 rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = ("31 20 0:31 / {top}/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 20 0:32 {root} {top}/v1 rw - cgroup cgroup rw,cpu,cpuacct\n")
HYBRID = "0::/job\n4:cpuset:/other\n3:cpu,cpuacct:{}\n2:cpuacct:/other\n"


def mock(folder, cgroup, mounts, quotas, root="/", rank=""):
    (folder / f"cgroup{rank}").write_text(cgroup)
    (folder / f"mountinfo{rank}").write_text(mounts.format(top=folder, root=root))
    for path, cores in quotas.items():
        (folder / path).mkdir(parents=True, exist_ok=True)
        if path.startswith("v 2"):
            (folder / path / "cpu.max").write_text(f"{int(cores * 50000) or 'max'} 50000\n")
        else:
            (folder / path / "cpu.cfs_quota_us").write_text(f"{int(cores * 50000) or -1}\n")
            (folder / path / "cpu.cfs_period_us").write_text("50000\n")
    if run([*IN_MOCK, "true"], cwd=folder, env={"OMPI_COMM_WORLD_RANK": rank}, check=False).status != 0:
        pytest.skip("needs a mount namespace")


def counter():
    return DEBIAN.compile(TESTS / "loading" / "count_cores.c",
                          flags=["-include", BUILD / "config.h", f"-I{SOURCE}", "-Wl,--no-as-needed",
                                 BUILD / "support" / ".libs" / "libsupport.a"])


@pytest.mark.parametrize("cgroup, mounts, quotas, root, threads", [
    ("0::/\n", V2, {"v 2": 3}, "/", 3),
    ("0::/job/step/task\n", V2, {"v 2/job": 4, "v 2/job/step": 6, "v 2/job/step/task": 0, "v 2/other": 1},
     "/", 4),
    ("0::/job/a:b\n", V2, {"v 2/job": 6, "v 2/job/a:b": 2.5}, "/", 2),
    ("0::/job\n", V2, {"v 2/job": 0.5}, "/", 1),
    ("0::/job\n", V2, {"v 2/job": 0}, "/", 16),
    (HYBRID.format("/slurm/job/step"), V2 + V1, {"v1/slurm/job": 5, "v1/slurm/job/step": 0, "v 2/job": 1},
     "/", 5),
    (HYBRID.format("/a\\x2db/step"), V1, {"v1": 7, "v1/step": 0}, "/a\\134x2db", 7),
    (HYBRID.format("/box2"), V1, {"v1": 7}, "/box", 16),
    ("", "nonsense\n", {}, "/", 16),
], ids=["v2-container", "v2-nested", "v2-own", "under-one", "none", "v1-nested", "v1-container", "not-ours",
        "no-cgroups"])
def test_one_process(tmp_path, cgroup, mounts, quotas, root, threads):
    mock(tmp_path, cgroup, mounts, quotas, root)
    assert run([*IN_MOCK, counter()], cwd=tmp_path).stdout == f"{threads}\n"


@pytest.mark.parametrize("job_cores, task_cores, threads", [(6, 4, 3), (12, 4, 4)])
def test_ranks_divide_only_the_quotas_that_they_share(tmp_path, job_cores, task_cores, threads):
    """The library counts cgroups by their inode modulo 509, so the mock avoids collisions."""
    tasks = {}
    for name in "abcd":
        (tmp_path / "v 2/job" / name).mkdir(parents=True)
        tasks[(tmp_path / "v 2/job" / name).stat().st_ino % 509] = name
    tasks.pop((tmp_path / "v 2/job").stat().st_ino % 509, None)
    for rank, name in enumerate(list(tasks.values())[:2]):
        quotas = {"v 2/job": job_cores, f"v 2/job/{name}": task_cores}
        mock(tmp_path, f"0::/job/{name}\n", V2, quotas, rank=rank)
    job = DEBIAN.mpirun(2, *IN_MOCK, counter(), "rank", cwd=tmp_path, preload=False)
    assert job.stdout.split() == [str(threads)] * 2
