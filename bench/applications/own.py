"""The programs that were written for this benchmark."""

from functools import partial
from pathlib import Path

import programs
from jobs import Job, Site

from .entrants import ENTRANTS, SCRIPTS, Entrant, entrant
from .statistics import r_script

TOLERANCE = 1e-7


def python_program(name: str, module: str, site: Site) -> Job:
    command = [site.python(module), programs.__file__, name, str(site.scale), str(site.cores)]
    return Job(command, relative_tolerance=TOLERANCE)


for name, (function, module) in programs.PROGRAMS.items():
    description = function.__doc__ or name.replace("_", " ").capitalize()
    packages = {"pip": module.replace("sklearn", "scikit-learn")}
    ENTRANTS[name] = Entrant(name, "own", description, packages, partial(python_program, name, module))


@entrant("own", apt="r-base-core")
def canonical_correlation(site: Site) -> Job:
    """Canonical correlation, in R"""
    return r_script(site, "canonical_correlation.R", site.scale, tolerance=TOLERANCE)


@entrant("own", apt="gfortran")
def subspace_iteration(site: Site) -> Job:
    """Subspace iteration, in Fortran"""
    binary = site.compiled(SCRIPTS / "subspace_iteration.f90", "gfortran", "-lopenblas")
    return Job([binary, str(site.scale)], relative_tolerance=TOLERANCE, openblas="pthreads")


def pool(method: str, workers_for_each_core: int, site: Site) -> Job:
    workers, order = workers_for_each_core * site.cores, site.size(2048, 24)
    # With a BLAS thread for each core in every worker, the CPU would be too easy to beat.
    settings = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(Path(programs.__file__).parent)}
    command = [site.python("numpy"), "-B", str(SCRIPTS / "pool.py"), method, str(workers), str(order)]
    return Job(command, relative_tolerance=TOLERANCE, settings=settings)


for method in "fork", "spawn":
    for count in 1, 4:
        name, description = f"{method}_{count}_per_core", f"multiprocessing by {method}, {count} for each core"
        ENTRANTS[name] = Entrant(name, "pools", description, {"pip": "numpy"}, partial(pool, method, count))
