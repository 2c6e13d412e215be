"""
Finds the memory that h5sluice has lost by the end of MPI_Finalize, with LeakSanitizer.

Its suppressions cannot pick out ours: they match any frame, and HDF5 and MPI call us as we call them. So it
reports everything, and a block counts if h5sluice allocated it, itself or through the C library or a codec.
"""
import contextlib
import re
import tempfile
from pathlib import Path

from .jobs import run
from .sanitizers import sanitized

FRAME = re.compile(r"^ +#\d+ 0x\w+ +\((.+)\+(0x\w+)\)", re.MULTILINE)
GO_BETWEEN = re.compile(r"lib(asan|c|z|deflate|isal|lz4|zstd)\.so")

# The slow unwinder gets through libraries that have no frame pointers.
OPTIONS = "detect_leaks=1:leak_check_at_exit=0:fast_unwind_on_malloc=0:malloc_context_size=8:symbolize=0"


def own_leaks(report):
    """Yields a description of each leak of h5sluice's in LeakSanitizer's report."""
    for leak in re.findall(r"^(?:Direct|Indirect) leak.*?\n\n", report, re.MULTILINE | re.DOTALL):
        frames = [frame for frame in FRAME.findall(leak) if not GO_BETWEEN.match(Path(frame[0]).name)]
        if frames and Path(library := frames[0][0]).name.startswith("libh5sluice"):
            offsets = [offset for module, offset in frames if module == library]
            yield leak.splitlines()[0] + "\n" + run(["addr2line", "-fips", "-e", library, *offsets]).stdout


@contextlib.contextmanager
def no_leaks(stack):
    """Yields options for one mpirun on Open MPI, in which every rank must be checked and lose nothing."""
    checker = stack.compile("leak_check.c", flags=["-D_GNU_SOURCE", "-shared", "-fPIC"])
    with tempfile.TemporaryDirectory() as folder:
        yield {"preload": [*sanitized("asan"), checker],
               "env": {"ASAN_OPTIONS": OPTIONS, "TEST_LEAK_REPORT": f"{folder}/leaks"}}
        reports = [path.read_text(errors="replace") for path in Path(folder).iterdir()]
    checked = re.findall(r"^checked 1 of (\d+)$", "".join(reports), re.MULTILINE)
    assert checked and len(checked) == int(checked[0]), "not every rank was checked for leaks"
    leaks = sorted({leak for report in reports for leak in own_leaks(report)})
    assert not leaks, "h5sluice leaks:\n" + "\n".join(leaks)
