"""Optimisation, and finite and boundary elements."""

import itertools
import os
import random

from jobs import Job, Site

from .entrants import SCRIPTS, entrant


@entrant(apt="coinor-csdp")
def csdp(site: Site) -> Job:
    """CSDP: the Lovász number of a random graph of 330 vertices, as in SDPLIB's theta problems"""
    vertices, chance = site.size(330, 40), random.Random(1)
    edges = [f"{a} {b}\n" for a, b in itertools.combinations(range(1, vertices + 1), 2) if chance.random() < 0.1]
    return Job(
        [site.program("csdp-theta"), site.write("graph", f"{vertices}\n{len(edges)}\n{''.join(edges)}")],
        results=r"Lovasz Theta Number is (\S+)",
        relative_tolerance=1e-7,
        openblas="pthreads",
    )


@entrant(pip="cvxopt")
def cvxopt(site: Site) -> Job:
    """CVXOPT: the best portfolio of 3000 assets, as a quadratic programme"""
    return Job([site.python("cvxopt"), SCRIPTS / "portfolio.py", str(site.size(3000, 40))], relative_tolerance=1e-6)


@entrant(apt="octave")
def octave_cholmod(site: Site) -> Job:
    """Octave: heat conduction in a cube of 216,000 finite elements, solved by CHOLMOD's sparse Cholesky"""
    return Job(
        [site.program("octave-cli"), "--norc", "--no-history", SCRIPTS / "conduction.m", str(site.size(60, 8))],
        relative_tolerance=1e-10,
        openblas="pthreads",
        # CHOLMOD's OpenMP threads would spin on the cores that OpenBLAS needs.
        settings={"OMP_THREAD_LIMIT": "1"},
    )


@entrant(pip="capytaine")
def capytaine(site: Site) -> Job:
    """Capytaine: the added mass and damping of a floating sphere of 5000 boundary elements, in three seas"""
    return Job(
        [site.python("capytaine"), SCRIPTS / "floating_body.py", str(site.size(100, 8))],
        relative_tolerance=1e-9,
        # It tabulates its Green function once, and keeps that there.
        settings={"CAPYTAINE_CACHE_DIR": os.environ.get("CAPYTAINE_CACHE_DIR", str(site.inputs.parent))},
    )
