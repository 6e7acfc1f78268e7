"""The programs that were written for this benchmark."""

from functools import partial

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
