"""The lint that keeps includes to the layering finds each kind of fault."""
import pytest

from harness import SOURCE, run


@pytest.mark.parametrize("source, header, fault", [
    ("aggregation/write/a.c", "aggregation/plan/plan.h", None),
    ("aggregation/plan/a.c", "aggregation/write/write.h", "points up"),
    ("interpose/report/a.c", "interpose/binding/library.h", "points sideways"),
    ("aggregation/write/a.c", "aggregation/store/mpio/commit.h", "behind the chunk store"),
    ("aggregation/novel/a.c", "support/log.h", "no place in LAYERS"),
    ("tools/bench/a.c", "filters/pipeline.h", "inside the library"),
])
def test_an_include(source, header, fault, tmp_path):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    job = run([SOURCE / "scripts" / "check-layers", tmp_path], check=False)
    assert job.status == bool(fault) and (fault or "") in job.stderr


@pytest.mark.parametrize("last_calls, is_circle", [("a_run(0)", True), ("0 /* a_run(0) */", False)])
def test_a_circle_of_calls(last_calls, is_circle, tmp_path):
    folder = tmp_path / "aggregation" / "write"
    folder.mkdir(parents=True)
    for name, call in ("a", "b_run(1)"), ("b", "c_run(1)"), ("c", last_calls):
        (folder / f"{name}.c").write_text(f"int {name}_run(int n)\n{{\n    return {call};\n}}\n")
    job = run([SOURCE / "scripts" / "check-layers", tmp_path], check=False)
    assert job.status == is_circle and ("b.c -> aggregation/write/c.c" in job.stderr) == is_circle
