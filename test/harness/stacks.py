"""A stack is an installation of parallel HDF5 with its MPI. It compiles and runs test programs."""
import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from .builds import CACHE, LIBRARY, PROGRAMS, library_variant
from .hosts import launcher_on
from .jobs import run
from .pipes import SharedPipe
from .reports import files_in

CONDA_ENVIRONMENTS = Path(os.environ.get("TMPDIR") or "/var/tmp") / "h5sluice-test"

# Open MPI 4 keeps a user's jobs under one folder, and a job that ends removes it from under one that starts.
# So each run of the tests, whose jobs follow one another, has its own.
SESSIONS = tempfile.TemporaryDirectory(prefix="h5sluice-mpi-")

# Any number of ranks on any number of cores, as any user, talking through shared memory or loopback.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_orte_tmpdir_base": SESSIONS.name,
    "OMPI_MCA_osc": "sm",
    "UCX_TLS": "self,sm",
}

# OMPIO's default way of sharing a file pointer, which HDF5 never uses, makes each opening slow.
QUICK_OPENINGS = {"OMPI_MCA_sharedfp": "individual"}

# Open MPI's launcher and the agent that it forks for a host both set the agent's group. The loser complains.
HARMLESS_RACE = re.compile(r"^.* plm:[rs]sh: Warning: setpgid.*\n", re.MULTILINE)


class Stack:
    name: str
    version: tuple
    launcher: list  # mpirun and its options, up to the number of ranks

    def __repr__(self):
        return self.name

    @property
    def library(self):
        """The build of libh5sluice.so for this stack's MPI."""
        return LIBRARY

    @property
    def installed(self):
        return shutil.which(self.launcher[0]) is not None

    def require(self):
        """Skips the calling test if the stack is not installed."""
        if not self.installed:
            pytest.skip(f"{self.name} is not installed; test/run installs it")
        return self

    def flags(self):
        raise NotImplementedError

    def compile(self, *sources, flags=(), compiler="cc"):
        """
        Links C files (paths, or names in harness/programs) into a program named after the first.
        It is kept until they, a header beside them, the flags or a Path among the flags change.
        """
        self.require()
        is_program = compiler == "cc" and "-shared" not in flags
        sources = [PROGRAMS / source for source in (*sources, *["nap.c"] * is_program)]
        command = [compiler, "-std=gnu11", "-O1", "-g", "-Wall", f"-I{PROGRAMS}", *sources, *flags,
                   *self.flags(), "-lm"]
        folders = {PROGRAMS, *(source.parent for source in sources)}
        digest = hashlib.sha256(repr(command).encode())
        headers = sorted(header for folder in folders for header in folder.glob("*.h"))
        for path in sources + headers + [flag for flag in flags if isinstance(flag, Path) and flag.is_file()]:
            digest.update(path.read_bytes())
        program = CACHE / self.name / digest.hexdigest()[:12] / sources[0].stem
        if not program.exists():
            program.parent.mkdir(parents=True, exist_ok=True)
            draft = program.with_suffix(f".{os.getpid()}")  # so that no run takes half a program for a whole
            run([*command, "-o", draft], timeout=600)
            draft.replace(program)
        return program

    def placed(self, hosts):
        return launcher_on(hosts, self.launcher) if hosts else contextlib.nullcontext((self.launcher, {}))

    def mpirun(self, ranks, *command, preload=True, settings=None, env=None, cwd=None, timeout=120,
               check=True, hosts=None, report=False):
        """
        Runs `command` on `ranks` ranks and returns the Job.

        preload: True for this stack's library, False for none, or a list for LD_PRELOAD.
        settings: H5SLUICE_ variables without the prefix. None unsets one. Nothing is set by default,
            except that a LOG gets the `route` lines if DEBUG is not given.
        env: more variables, for the launcher and the ranks.
        cwd, timeout, check: as for run().
        hosts: how many of the ranks go on each of several hosts, such as [2, 1]. See hosts.py.
        report: keep h5sluice's report in Job.report, for assert_routed().
        """
        self.require()
        assert not hosts or sum(hosts) == ranks
        settings = settings or {}
        if report:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "report.json"
                job = self.mpirun(ranks, *command, preload=preload, settings=settings | {"REPORT": path},
                                  env=env, cwd=cwd, timeout=timeout, check=check, hosts=hosts)
                job.report = files_in(path) if path.exists() else []
            return job

        variables = []
        if preload:
            libraries = [self.library] if preload is True else preload
            variables.append("LD_PRELOAD=" + ":".join(map(str, libraries)))
            settings = {"DEBUG": "route" if settings.get("LOG") else None} | settings
            variables += [f"H5SLUICE_{name}={value}" for name, value in settings.items() if value is not None]

        # Launchers can drop some of the ranks' output, or cut its lines, so that goes round them.
        with (self.placed(hosts) as (launcher, placement), SharedPipe() as stderr,
              tempfile.NamedTemporaryFile("r", errors="backslashreplace") as stdout):
            redirect = ["sh", "-c", 'exec >>"$0" 2>>"$1"; shift; exec "$@"', stdout.name, stderr.name]
            job = run([*launcher, ranks, *redirect, "env", *variables, *command],
                      env=MPI_ENVIRONMENT | placement | (env or {}), cwd=cwd, timeout=timeout, check=False)
            job.stdout += stdout.read()
        job.stderr = stderr.text + HARMLESS_RACE.sub("", job.stderr)
        assert job.status == 0 or not check, str(job)
        return job


class DebianOpenMpi(Stack):
    name = "hdf5-1.10.8"
    version = (1, 10, 8)
    launcher = ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none", "-np"]

    def flags(self):
        return run(["pkg-config", "--cflags", "--libs", "hdf5-openmpi", "ompi-c"]).stdout.split()

    def netcdf_flags(self):
        """Debian's pkg-config file leaves out the folder of the headers."""
        prefix = run(["pkg-config", "--variable=prefix", "netcdf-mpi"]).stdout.strip()
        return [f"-I{prefix}/include", *run(["pkg-config", "--libs", "netcdf-mpi"]).stdout.split()]


class DebianMpich(Stack):
    name = "hdf5-1.10.8-mpich"
    version = (1, 10, 8)
    launcher = ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", "-np"]

    @property
    def library(self):
        return library_variant("mpich", "--with-mpi=mpich", "--enable-werror", "CFLAGS=-O0")

    def placed(self, hosts):
        if hosts:
            pytest.skip("several hosts are played with Open MPI only")
        return super().placed(hosts)

    def flags(self):
        return run(["pkg-config", "--cflags", "--libs", "hdf5-mpich", "mpich"]).stdout.split()


class Conda(Stack):
    def __init__(self, version):
        self.name = f"hdf5-{version}"
        self.version = tuple(map(int, version.split(".")))
        self.prefix = CONDA_ENVIRONMENTS / self.name
        self.launcher = [self.prefix / "bin" / "mpirun", "--oversubscribe", "--bind-to", "none", "-np"]

    def flags(self):
        lib = self.prefix / "lib"
        return [f"-I{self.prefix}/include", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lhdf5", "-lmpi"]


DEBIAN = DebianOpenMpi()
MPICH = DebianMpich()
HDF5_1_14 = Conda("1.14.6")
HDF5_2 = Conda("2.2.0")

# One build of the library serves all three.
HDF5_VERSIONS = [DEBIAN, HDF5_1_14, HDF5_2]
