"""Installing as an ordinary user would, from the tarball and from a clone, far from the checkout."""
import json
import os
import pwd
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, DEBIAN, MPICH, SOURCE, run
from harness.field import assert_field
from harness.stacks import MPI_ENVIRONMENT

MAKE = ["make", f"-j{min(len(os.sched_getaffinity(0)), 8)}"]
QUICK_BUILD = "CFLAGS=-O0"


class User:
    """Runs commands in a home folder of its own: as nobody if the tests run as root."""

    def __init__(self, home):
        self.home = home
        self.become = []
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.become = ["setpriv", "--reuid", nobody.pw_uid, "--regid", nobody.pw_gid, "--clear-groups"]

    def take_home(self):
        if self.become:
            run(["chown", "-R", "nobody:", self.home])

    def run(self, *command, folder=".", **options):
        environment = MPI_ENVIRONMENT | {"HOME": self.home, "TMPDIR": self.home, "PATH": os.defpath,
                                         "OMPI_MCA_orte_tmpdir_base": self.home}
        return run([*self.become, *command], cwd=self.home / folder, env=environment, timeout=600, **options)

    def run_main_job(self, launcher, stack=DEBIAN):
        shutil.copy(stack.compile("field.c"), self.home / "field")
        for name in "out.h5", "log":
            (self.home / name).unlink(missing_ok=True)
        job = self.run(*stack.launcher, 2, launcher, "--debug=route", "--log=log", "./field", "out.h5")
        job.stderr += (self.home / "log").read_text()  # mpirun may drop or cut what it relays
        job.assert_routed("/field")
        assert_field(self.home / "out.h5")


@pytest.fixture(scope="module")
def user():
    with tempfile.TemporaryDirectory(prefix="h5sluice-install-") as home:
        yield User(Path(home).resolve())


@pytest.fixture(scope="module")
def unpacked(user):
    """The name of the tarball's folder."""
    run([*MAKE, "dist"], cwd=BUILD, timeout=300)
    tarball = max(BUILD.glob("h5sluice-*.tar.gz"), key=os.path.getmtime)
    run(["tar", "-xf", tarball, "-C", user.home])
    user.take_home()
    return tarball.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def prefix(user, unpacked):
    """Installed from the tarball, with a libdir that is not lib."""
    user.run("mkdir", "build")
    user.run(f"../{unpacked}/configure", f"--prefix={user.home}/opt", "--libdir=${prefix}/lib64",
             QUICK_BUILD, folder="build")
    user.run(*MAKE, "install", folder="build")
    return user.home / "opt"


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def tracked_files():
    if not (SOURCE / ".git").exists():
        pytest.skip("the source is not a git checkout")
    return set(run(["git", "ls-files"], cwd=SOURCE).stdout.splitlines())


def test_tarball_holds_the_project(user, unpacked):
    packed = files_under(user.home / unpacked)
    assert {name for name in tracked_files() - packed if not name.startswith((".git", ".ci/"))} == set()
    assert not [name for name in packed if name.endswith((".o", ".lo", ".pyc", ".h5"))]


def test_what_is_installed(prefix, unpacked):
    pages = {f"share/doc/h5sluice/docs/{page}" for page in files_under(SOURCE / "docs") - {"local.mk"}}
    assert files_under(prefix) == pages | {
        "bin/h5sluice", "bin/h5sluice-bench", "bin/h5sluice-recover", "bin/h5sluice-report",
        "lib64/libh5sluice.so",
        "share/doc/h5sluice/CONTRIBUTING.md", "share/doc/h5sluice/LICENSE", "share/doc/h5sluice/README.md",
        "share/doc/h5sluice/NEWS.md",
        "share/man/man1/h5sluice-recover.1", "share/man/man1/h5sluice-report.1",
        "share/man/man1/h5sluice.1", "share/man/man1/h5sluice-bench.1", "share/man/man7/h5sluice-settings.7",
        "share/modulefiles/h5sluice/auto", "share/modulefiles/h5sluice/.version",
        f"share/modulefiles/{unpacked.replace('-', '/', 1)}"}


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings}


def test_links_between_installed_pages(prefix):
    links = [(page.parent / (path or page.name), anchor) for page in prefix.glob("share/doc/**/*.md")
             for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())]
    assert links and [(target, anchor) for target, anchor in links
                      if not target.exists() or (anchor and anchor not in anchors_of(target))] == []


def test_man_pages_have_no_warnings(prefix):
    for page in prefix.glob("share/man/*/*"):
        assert run(["groff", "-man", "-ww", "-z", page]).stderr == ""


def test_installed_tools_need_no_build_tree(user, prefix):
    user.run("mv", "build", "hidden")
    try:
        user.run_main_job(prefix / "bin" / "h5sluice")
        user.run(*DEBIAN.launcher, 2, prefix / "bin/h5sluice-bench", "--size=2M", "-n1", "--json=bench.json")
        assert json.loads((user.home / "bench.json").read_text())["library"].startswith(f"{prefix}/")
        assert user.run(prefix / "bin/h5sluice-recover", "bench.json").stderr == ""
    finally:
        user.run("mv", "hidden", "build")


def test_moved_and_reached_through_a_link(user, prefix):
    user.run("cp", "-r", prefix, "moved")
    user.run("ln", "-s", "moved/bin/h5sluice", "link")
    assert user.run("./link", "printenv", "LD_PRELOAD").stdout == f"{user.home}/moved/lib64/libh5sluice.so\n"


@pytest.mark.parametrize("folder, removed, cause", [("a:b", "share", "colon"), ("bare", "lib64", "find")])
def test_library_that_cannot_be_preloaded(user, prefix, folder, removed, cause):
    user.run("mv", prefix, folder)
    user.run("mv", f"{folder}/{removed}", "removed")
    job = user.run(f"{folder}/bin/h5sluice", "echo", "ran", check=False)
    user.run("mv", "removed", f"{folder}/{removed}")
    user.run("mv", folder, prefix)
    assert (job.status, job.stdout) == (125, "") and cause in job.stderr


def test_module_file(user, prefix):
    script = f"""unset MANPATH
                 eval "$(modulecmd sh use {prefix}/share/modulefiles)"; eval "$(modulecmd sh load h5sluice)"
                 command -v h5sluice; echo "$MANPATH"; echo "$LD_PRELOAD"; h5sluice --show-settings"""
    job = user.run("sh", "-c", script)
    assert job.stdout.splitlines()[:3] == [f"{prefix}/bin/h5sluice", f"{prefix}/share/man:", ""]
    assert job.stderr == ""


def test_staged_install_and_uninstall(user, prefix):
    stage = user.home / "stage"
    user.run(*MAKE, "install-strip", f"DESTDIR={stage}", folder="build")
    assert files_under(stage) == {f"{prefix}/{name}"[1:] for name in files_under(prefix)}
    user.run(*MAKE, "uninstall", f"DESTDIR={stage}", folder="build")
    assert not files_under(stage) and not list(Path(f"{stage}{prefix}").rglob("*h5sluice*"))


def test_clone_for_mpich_into_a_prefix_with_spaces(user):
    tracked_files()
    run(["git", "clone", "--bare", "--no-hardlinks", SOURCE, user.home / "origin.git"])
    user.take_home()
    prefix = user.home / "R&D software"
    user.run("git", "clone", f"file://{user.home}/origin.git", "clone")
    user.run("autoreconf", "-i", folder="clone")
    user.run("./configure", f"--prefix={prefix}", "--with-mpi=mpich", QUICK_BUILD, folder="clone")
    user.run(*MAKE, "install", folder="clone")
    assert user.run("git", "status", "--short", folder="clone").stdout == ""

    launcher = prefix / "bin" / "h5sluice"
    user.run_main_job(launcher, MPICH.require())
    assert "result:  supported\n" in user.run(launcher, "--check", "./field").stdout
    assert "--with-mpi=openmpi" in run([launcher, "--check", DEBIAN.compile("field.c")], check=False).stdout
    assert f"PATH {{{prefix}/bin}}" in (prefix / "share/modulefiles/h5sluice/auto").read_text()
    script = '''export MODULEPATH="$0/share/modulefiles"; eval "$(modulecmd sh load h5sluice/auto)"
                grep -c "$0" /proc/self/maps'''
    assert int(user.run("sh", "-c", script, prefix).stdout) > 0
    assert "configured for MPICH" in user.run("clone/examples/demo", check=False).stderr
    user.run(*MAKE, "uninstall", folder="clone")
    assert not files_under(prefix)


def test_configure_names_all_that_is_missing(user, unpacked, tmp_path):
    for header in "lz4.h", "libdeflate.h", "zstd.h":
        (tmp_path / header).write_text("#error not installed\n")
    job = run([user.home / unpacked / "configure", f"CPPFLAGS=-I{tmp_path}", f"PKG_CONFIG_LIBDIR={tmp_path}",
               "--with-zstd"], cwd=tmp_path, check=False)
    assert job.status != 0
    assert re.findall(r"Debian: ([\w-]+)", job.stderr.partition("these are missing")[2]) == [
        "libopenmpi-dev", "libhdf5-openmpi-dev", "libdeflate-dev", "liblz4-dev", "libzstd-dev"]


def test_configure_takes_the_mpi_of_the_compiler(user, unpacked, tmp_path):
    MPICH.require()
    job = run([user.home / unpacked / "configure", "CC=mpicc.mpich"], cwd=tmp_path)
    assert "that use mpich" in job.stdout
