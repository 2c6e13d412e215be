"""In a process with several copies of HDF5, each call reaches the one that it reaches without h5sluice."""
import random
import shutil
from pathlib import Path

import pytest

from harness import BUILD, DEBIAN, HDF5_1_14, LIBRARY, PYTHON, SOURCE, run

HERE = Path(__file__).parent / "copies"
CALLS = ["plain", "tail", "pointer", "mpi", "weak"]


def build(folder, compiler):
    """Copies 3 and 4 have symbol versions, as Debian's do. Module mN is linked to copy N."""
    def link(name, source, *words):
        run([compiler, "-D_GNU_SOURCE", "-O2", "-shared", "-fPIC", *([HERE / source] if source else []), "-o",
             f"{name}.so", f"-Wl,-soname,{name}.so,-rpath,$ORIGIN,--no-as-needed,-z,lazy,-z,relro", *words],
            cwd=folder)

    for number in 1, 2, 3, 4:
        link(f"copy{number}", "copy.c", f"-DCOPY={number}", *["-Wl,--default-symver"] * (number > 2))
        link(f"m{number}", "module.c", f"copy{number}.so")
    link("namesake", "copy.c", "-DCOPY=5", "-Wl,-soname,copy1.so", "-xc", HERE / "module.c")
    link("no_plt", "module.c", "copy1.so", "-fno-plt")
    link("bare", "module.c", "copy2.so", "-nostartfiles")
    link("unlinked", "module.c")
    link("parent", None, "unlinked.so", "copy2.so")
    link("overruling", None, "m1.so", "copy2.so")
    link("tool", "tool.c")
    for name, *words in ["steps"], ["linked", "./m3.so", "./m4.so"], ["profiled", "-pg"]:
        run([compiler, "-D_GNU_SOURCE", HERE / "steps.c", "-o", name, "-pthread",
             "-Wl,-rpath,$ORIGIN,--no-as-needed", *words, "-ldl"], cwd=folder)
    return folder


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    return build(tmp_path_factory.mktemp("copies"), "cc")


def results(folder, steps, program="steps", **env):
    return run([folder / program, *steps.split()], cwd=folder, env=env).stdout.split()


def before_end(lines):
    return " ".join(lines[:lines.index("end")])


# A negative result is a copy being unloaded.
HAZARDS = {
    "first-calls-are-tail-calls": ("now:m1 now:m2 tail:m2 tail:m1 tail:m2", "2 1 2"),
    "lazy-tail-calls": ("lazy:m1 lazy:m2 tail:m2 tail:m1 tail:m2 tail:m1", "2 1 2 1"),
    "later-global": ("now:m1 now+global:copy2 tail:m1 plain:m1 pointer:m1", "1 1 1"),
    "later-promoted": ("now:copy2 now:m1 now+global:copy2 tail:m1", "1"),
    "earlier-global": ("now+global:copy2 now:m1 tail:m1 pointer:m1", "2 2"),
    "lazy-slot-takes-the-later-global": ("lazy:m1 now+global:copy2 tail:m1 pointer:m1", "2 1"),
    "lazy-slot-is-bound-once": ("lazy:m1 tail:m1 now+global:copy2 tail:m1", "1 1"),
    "no-plt": ("lazy:no_plt now+global:copy2 tail:no_plt", "1"),
    "versions-pass-the-global": ("now+global:copy3 now:m4 lazy:m3 tail:m4 tail:m3", "4 3"),
    "no-version-suits-any": ("now+global:copy1 now:m4 tail:m4", "1"),
    "deep-binding": ("now+global:copy2 lazy+deep:m1 tail:m1 pointer:m1", "1 1"),
    "function-that-the-global-lacks": ("now+global:copy1 now:m2 tail:m2 weak:m2", "1 2"),
    "scope-of-the-parent": ("now:m1 now:parent tail:unlinked weak:unlinked", "2 2"),
    "parent-comes-first": ("now:overruling tail:m1", "2"),
    "two-of-one-name": ("now:m1 now:namesake tail:namesake tail:m1", "5 1"),
    "no-start-up-code": ("now:m1 now:bare tail:bare tail:m1", "2 1"),
    "two-mpis": ("now:m1 lazy:m2 mpi:m2 mpi:m1 mpi:m2", "2 1 2"),
    "weak-probes": ("now:m1 lazy:m2 weak:m1 weak:m2", "0 2"),
    "dlsym": ("now:m1 lazy:m2 by_name:m2 by_name:m1 tail:m2", "2 1 2"),
    "dlsym-global": ("now:m2 now+global:copy1 now:m3 by_name:m3 tail:m2", "1 2"),
    "threads": ("now+global:copy3 lazy:m4 plain+threads:m4", "4 4 4 4"),
    "dlclose": ("now:m1 tail:m1 close:m1 now:m2 tail:m2 close:m2 lazy:m1 tail:m1", "1 -1 2 -2 1"),
    "dlclose-of-a-global": ("lazy+global:m2 tail:m2 close:m2 now:m1 tail:m1", "2 -2 1"),
    "dlclose-of-a-global-in-use": ("now+global:copy2 now:m1 close:copy2 tail:m1", "2"),
    "many-loads": ("now:m1 tail:m1 close:m1 lazy:m2 tail:m2 close:m2 " * 70, " ".join(["1 -1 2 -2"] * 70)),
}


@pytest.mark.parametrize("hazard", HAZARDS)
def test_hazard(copies, hazard):
    steps, expected = HAZARDS[hazard]
    for env in {}, {"LD_PRELOAD": LIBRARY}, {"LD_PRELOAD": LIBRARY, "H5SLUICE_DISABLE": 1}:
        assert before_end(results(copies, steps, **env)) == expected, env


@pytest.mark.parametrize("program, steps, env", [
    ("linked", "tail:m4 tail:m3 pointer:m4 weak:m3 mpi:m4 started:m4 started:m3", {"CALL_AT_START": 1}),
    ("linked", "tail:m4 tail:m3 started:m4 started:m3", {"CALL_AT_START": 1, "LD_BIND_NOW": 1}),
    ("profiled", "now:m1 lazy:m2 plain:m1 tail:m2 tail:m1", {}),
    ("steps", "lazy:m1 now:m2 started:m1 started:m2", {"CALL_AT_START": 1}),
    ("steps", "lazy:m1 lazy:parent lazy:m3 close:m1 close:parent", {"CALL_AT_END": 1}),
    ("steps", "lazy:m1 lazy:m2 plain:m2 plain:m1", {"LD_BIND_NOT": 1}),
], ids=["linked", "linked-now", "gprof", "constructors", "destructors", "never-bound"])
def test_as_alone(copies, program, steps, env):
    alone = results(copies, steps, program, **env)
    assert results(copies, steps, program, LD_PRELOAD=LIBRARY, **env) == alone


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_another_tool_still_sees_the_calls(copies, order):
    preload = ":".join([str(copies / "tool.so"), str(LIBRARY)][::order])
    lines = results(copies, "now+global:copy2 lazy:m1 tail:m1 tail:m1 pointer:m1", LD_PRELOAD=preload)
    assert before_end(lines) == "12 12 2"


def random_steps(dice):
    """dlvsym() cannot find a copy without versions behind one with them, so only one kind becomes global."""
    versions_are_global = dice.random() < 0.3
    modules = ["m1", "m2", "m3", "m4", "no_plt", "parent", "overruling", "namesake"]
    steps, opened = [], []
    for _ in range(dice.randint(4, 24)):
        if opened and dice.random() < 0.7:
            steps.append(f"{dice.choice(CALLS)}:{dice.choice(opened)}")
            continue
        name = dice.choice(modules + ["copy1", "copy2", "copy3", "copy4"])
        may_be_global = (name[-1] in "34") == versions_are_global
        option = dice.choice(["", "", "+deep"] + ["+global"] * 2 * may_be_global)
        steps.append(f"{dice.choice(['now', 'lazy'])}{option}:{name}")
        opened += [name] * (name in modules)
    return " ".join(steps)


def test_random_orders_of_loading(copies):
    for seed in range(100):
        steps = random_steps(random.Random(seed))
        alone = before_end(results(copies, steps))
        assert before_end(results(copies, steps, LD_PRELOAD=LIBRARY)) == alone, steps


@pytest.mark.skipif(not shutil.which("qemu-aarch64") or not shutil.which("aarch64-linux-gnu-gcc"),
                    reason="needs qemu-user and gcc-aarch64-linux-gnu")
def test_on_arm(tmp_path):
    sources = ["interpose/binding/callers", "interpose/binding/library", "interpose/binding/slots",
               "support/entry_points", "support/imports", "support/loader", "support/hdf5/real_hdf5"]
    build(tmp_path, "aarch64-linux-gnu-gcc")
    run(["aarch64-linux-gnu-gcc", "-shared", "-fPIC", "-fvisibility=hidden", "-ffunction-sections",
         "-fdata-sections", "-Wl,--gc-sections", "-include", BUILD / "config.h", f"-I{SOURCE}",
         *(flag for flag in DEBIAN.flags() if flag.startswith("-I")), HERE / "wrappers.c",
         *(SOURCE / f"{name}.c" for name in sources), "-o", tmp_path / "binding.so"], timeout=300)
    for steps, expected in HAZARDS.values():
        job = run(["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", "LD_PRELOAD=./binding.so", "steps",
                   *steps.split()], cwd=tmp_path)
        assert (before_end(job.stdout.split()), job.stderr) == (expected, ""), steps


@pytest.mark.parametrize("settings", [{}, {"H5SLUICE_DISABLE": 1}, {"H5SLUICE_SERIAL": 1}], ids=str)
def test_h5py_beside_real_copies(tmp_path, settings):
    """Both copies give their first file the same identifier."""
    (tmp_path / "model.c").write_text("""
        #include <hdf5.h>
        hid_t begin(void) { return H5Fcreate("model.h5", 2, H5P_DEFAULT, H5P_DEFAULT); }
        herr_t finish(hid_t file) { return H5Fclose(file); }
    """)
    run(["cc", "-O2", "-shared", "-fPIC", "model.c", "-o", "model.so", *DEBIAN.flags()], cwd=tmp_path)
    other = HDF5_1_14.require().prefix / "lib" / "libhdf5.so"
    job = run([PYTHON, "-c", f"""if True:
        import ctypes, h5py
        model = ctypes.CDLL("./model.so")
        model.begin.restype = ctypes.c_int64
        ctypes.CDLL("{other}", ctypes.RTLD_GLOBAL)
        theirs, ours = ctypes.c_int64(model.begin()), h5py.File("out.h5", "w")
        ours["d"] = [1, 2, 3]
        print(model.finish(theirs), bool(ours), ours["d"][...], list(h5py.File("model.h5")))
    """], cwd=tmp_path, env={"LD_PRELOAD": LIBRARY} | settings)
    assert job.stdout == "0 True [1 2 3] []\n"


def test_a_real_copy_closes_its_files_at_dlclose(copies, tmp_path):
    """A file that is still open cannot be created again."""
    flags = ["-shared", "-fPIC", "-Wl,--as-needed", "-l:libhdf5_serial.so.103"]
    shutil.copy(DEBIAN.compile(HERE / "leaves_open.c", flags=flags), tmp_path / "real.so")
    steps = "now:real create:real close:real lazy:real create:real close:real now:real create:real"
    for env in {}, {"LD_PRELOAD": LIBRARY}:
        assert before_end(results(tmp_path, steps, copies / "steps", **env)) == "1 1 1"
