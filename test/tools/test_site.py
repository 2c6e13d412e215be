"""A site that turns h5sluice on for everyone, by the commands of docs/site.md."""
import json
import re
import shutil
from pathlib import Path

import h5py
import numpy
import pytest

from harness import BUILD, DEBIAN, LIBRARY, MPICH, PYTHON, SOURCE, TESTS, run
from harness.reports import lines_in
from harness.scripts import PRELUDE, run_under, script
from harness.stacks import MPI_ENVIRONMENT

HERE = Path(__file__).parent
OCEAN = "/usr/share/ferret-vis/data/ocean_atlas_subset.nc"

JOB = f"""
timeout 100 {" ".join(DEBIAN.launcher)} 2 ../model healthy model.h5 >/dev/null
cdo -s -f nc4 -z zip_4 copy {OCEAN} cdo.nc
ncks -4 -L 4 {OCEAN} ncks.nc
{PYTHON} ../script.py
echo 'int main(void) {{ return 0; }}' | gcc -x c - -o gcc.out
"""
OUTPUTS = {"model": "model.h5", "cdo": "cdo.nc", "ncks": "ncks.nc", "python3": "script.h5"}


def datasets_of(path):
    with h5py.File(path) as file:
        return {name: (dataset[...], dataset.id.get_storage_size() * bool(dataset.compression))
                for name, dataset in file.items() if name != "unwritten"}


def test_a_job_under_the_module_is_summed_by_program(tmp_path):
    page = (SOURCE / "docs" / "site.md").read_text()
    install, summarise, opt_out, roll_back = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    shutil.copy(DEBIAN.compile(HERE / "report_cases.c"), tmp_path / "model")
    (tmp_path / "script.py").write_text(
        PRELUDE + 'h5py.File("script.h5", "w").create_dataset("d", data=field(900, 900), **GZIP)')
    (tmp_path / "app").write_text(f"#!/bin/sh\nmkdir -p out && cd out && exec {PYTHON} ../script.py\n")
    (tmp_path / "app").chmod(0o755)
    job = run(["bash", "-ec", f"""
        module() {{ eval "$(modulecmd sh "$@")"; }}
        make() {{ command make -s -C "$BUILD" prefix="$PREFIX" "$@" >/dev/null; }}
        (mkdir alone; cd alone; {JOB})
        {install}
        (mkdir with; cd with; {JOB})
        {summarise}
        h5sluice-report --by program --json week >sums.json
        {opt_out}
        ./app
        env | grep -E 'H5SLUICE_|LD_PRELOAD' || echo unloaded
        {roll_back}
    """], cwd=tmp_path, timeout=400, env=MPI_ENVIRONMENT | {
        "BUILD": BUILD, "PREFIX": tmp_path / "opt", "REPORTS": tmp_path / "reports", "SLURM_JOB_ID": 7})

    groups = {group["name"]: group for group in json.loads((tmp_path / "sums.json").read_text())["groups"]}
    assert set(groups) == set(OUTPUTS) and job.stderr == ""
    for program, name in OUTPUTS.items():
        alone, ours = datasets_of(tmp_path / "alone" / name), datasets_of(tmp_path / "with" / name)
        assert list(alone) == list(ours)
        for path in alone:
            numpy.testing.assert_array_equal(ours[path][0], alone[path][0])
        assert groups[program]["bytes_in"] == sum(values.nbytes for values, stored in ours.values() if stored)
        assert groups[program]["bytes_out"] == sum(stored for _, stored in ours.values()) > 0
        assert re.search(rf"^{program} +1 ", job.stdout, re.MULTILINE)
    assert groups["python3"]["estimated_cpu_seconds_saved"] > 0
    assert (tmp_path / "alone/gcc.out").read_bytes() == (tmp_path / "with/gcc.out").read_bytes()
    assert {line["job_id"] for line in lines_in(tmp_path / "week")} == {"7"}
    assert job.stdout.endswith("unloaded\n") and lines_in(tmp_path / "reports") == []
    assert not [path for path in (tmp_path / "opt").rglob("*") if not path.is_dir()]


def reasons_in(folder):
    return [(line["program"], line.get("reason")) for line in lines_in(folder / "report")]


WRITE = 'h5py.File("a.h5", "w").create_dataset("d", data=field(99), **GZIP).file.close()'


@pytest.mark.parametrize("quiet", [0, 1])
@pytest.mark.parametrize("settings", [{}, {"SERIAL": 0}], ids=str)
def test_no_gain_with_serial_off(tmp_path, settings, quiet):
    job = script(tmp_path, f"{WRITE}\n{WRITE}", settings | {"REPORT": "report", "QUIET": quiet})
    assert reasons_in(tmp_path) == [("python3", "serial-off")]
    assert len(job.stderr.splitlines()) == (not quiet and not settings)


def test_a_process_that_gained_in_one_file_has_gained(tmp_path):
    script(tmp_path, WRITE + '\nwith shared("b.h5", "w") as f: f["d"] = 1', {"REPORT": "report"}, ranks=1)
    assert reasons_in(tmp_path) == [("python3", None)]


@pytest.mark.parametrize("quiet", [0, 1])
def test_no_gain_with_the_other_mpi(tmp_path, quiet):
    job = MPICH.mpirun(2, MPICH.compile("field.c"), "a.h5", "b.h5", cwd=tmp_path, preload=[LIBRARY],
                       settings={"REPORT": "report", "QUIET": quiet})
    assert reasons_in(tmp_path) == [("field", "unsupported-mpi")] and len(job.lines()) == 1 - quiet
    assert "--with-mpi=mpich" in lines_in(tmp_path / "report")[0]["cause"]


@pytest.mark.parametrize("quiet", [0, 1])
def test_no_gain_with_an_old_hdf5(tmp_path, quiet):
    (tmp_path / "create.c").write_text("long H5Fcreate(void) { return 1; }")
    (tmp_path / "app.c").write_text('long H5Fcreate(); int main(void) { H5Fcreate("a.h5", 2, 0L, 0L); }')
    run(["cc", "-shared", "-fPIC", TESTS / "loading/old_hdf5.c", "create.c", "-o", "libold.so"], cwd=tmp_path)
    run(["cc", "app.c", "-Wl,-rpath,$ORIGIN", "-L.", "-lold", "-o", "app"], cwd=tmp_path)
    job = run_under({"SERIAL": 1, "REPORT": "report", "QUIET": quiet}, "./app", cwd=tmp_path)
    assert reasons_in(tmp_path) == [("app", "unsupported-hdf5")] and len(job.lines()) == 1 - quiet
    assert "1.10.6" in lines_in(tmp_path / "report")[0]["cause"]


def test_quiet_keeps_other_warnings(tmp_path):
    [warning] = script(tmp_path, WRITE, {"SERIAL": 1, "QUIET": 1, "BUFFER": "lots"}).lines()
    assert "H5SLUICE_BUFFER=lots" in warning.text
