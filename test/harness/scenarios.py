"""Runs the programs that are tables of scenarios (programs/scenarios.h), and checks the grids they leave."""
from .jobs import run


def check_grids(stack, folder, env=None):
    """Serial HDF5, without h5sluice, must read every grid in the folder as its model says."""
    models = sorted(path.name for path in folder.glob("*.expected"))
    run([stack.compile("check_grids.c", "own_filters.c"), *models], cwd=folder, env=env)


def play(stack, ranks, source, folder, *scenarios, flags=(), **options):
    """Plays these scenarios, or all, in `folder`, checks the files and returns the Job."""
    program = stack.compile(source, "grid.c", "own_filters.c", flags=flags)
    job = stack.mpirun(ranks, program, *scenarios, cwd=folder, **options)
    for name in scenarios:
        assert f"playing {name}\n" in job.stdout, job
    check_grids(stack, folder)
    return job
