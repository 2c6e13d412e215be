"""
Several hosts on one machine, for Open MPI. Each has its own name, monotonic clock and TMPDIR, and they share
the file system. They talk by TCP, inside a network namespace that has no way out.
"""
import contextlib
import functools
import os
import tempfile
from pathlib import Path

import pytest

from .jobs import run

FOLDER = Path(__file__).resolve().parent
ADDRESS, NETWORK = "192.0.2.1/24", "192.0.2.0/24"

# The namespace of processes makes sure that no daemon or rank outlives the job.
ISOLATED = ["unshare", *["--map-root-user"] * (os.geteuid() != 0), "--net", "--pid", "--mount-proc",
            "--kill-child", FOLDER / "with-network", ADDRESS]


@functools.cache
def refusal():
    """Why this machine cannot play several hosts, or None."""
    with tempfile.TemporaryDirectory() as folder:
        job = run([*ISOLATED, FOLDER / "on-host", "host1", "true"], env={"TEST_HOSTS_FOLDER": folder},
                  check=False)
    return None if job.status == 0 else job.stderr.strip() or f"status {job.status}"


@contextlib.contextmanager
def launcher_on(hosts, launcher):
    """Yields `launcher` and its variables for a job with hosts[i] ranks on the i-th host, in rank order."""
    if refusal():
        pytest.skip(f"several hosts need namespaces and iproute2: {refusal()}")
    slots = ",".join(f"host{number}:{ranks}" for number, ranks in enumerate(hosts, 1))
    with tempfile.TemporaryDirectory(prefix="h5sluice-hosts-") as folder:
        # By name, because Open MPI splits its agent's path at spaces. Version 4 reads OMPI_, and 5 PRTE_.
        variables = {
            "PATH": f"{FOLDER}:{os.environ['PATH']}",
            "TEST_HOSTS_FOLDER": folder,
            "OMPI_MCA_plm_rsh_agent": "on-host",
            "OMPI_MCA_plm_rsh_no_tree_spawn": 1,
            "OMPI_MCA_oob_tcp_if_include": NETWORK,
            "PRTE_MCA_plm_ssh_agent": "on-host",
            "PRTE_MCA_plm_ssh_no_tree_spawn": 1,
            "PRTE_MCA_prte_if_include": NETWORK,
            "OMPI_MCA_btl": "self,vader,tcp",
            "OMPI_MCA_btl_tcp_if_include": NETWORK,
            "OMPI_MCA_osc": "^ucx",
            # These are named after the host and a process number, which jobs in other namespaces have too.
            "OMPI_MCA_orte_tmpdir_base": folder,
            "OMPI_MCA_btl_vader_backing_directory": folder,
            "OMPI_MCA_btl_sm_backing_directory": folder,
            "TMPDIR": folder,
        }
        yield [*ISOLATED, launcher[0], "--host", slots, *launcher[1:]], variables
