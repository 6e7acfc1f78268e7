"""Quantum chemistry of molecules. Tolerances are each program's default criterion for convergence."""

from collections.abc import Iterator

from jobs import Job, Site

from .entrants import SCRIPTS, entrant
from .molecules import Atom, alkane, lines, nanodiamond, water_droplet, xyz


@entrant(apt="xtb")
def xtb(site: Site) -> Job:
    """xtb: the GFN2-xTB energy and gradient of a droplet of 300 water molecules"""
    return Job(
        [site.program("xtb"), site.write("droplet.xyz", xyz(water_droplet(site.size(300, 8)))), "--grad"],
        results=r"TOTAL ENERGY +(\S+)",
        absolute_tolerance=1e-6,
        openblas="openmp",
        needs_large_stack=True,
        settings={"XTBPATH": str(site.data("xtb")), "OMP_STACKSIZE": "512M"},
    )


def heat_of_formation(site: Site, atoms: Iterator[Atom], keywords: str) -> Job:
    deck = f"PM7 1SCF {keywords} THREADS={site.cores}\n\n\n" + "".join(lines(atoms, after_each=" 1"))
    return Job(
        [site.program("mopac"), site.write("molecule.mop", deck)],
        results=r"FINAL HEAT OF FORMATION = +(\S+)",
        output="molecule.out",
        absolute_tolerance=1e-4,
        openblas="openmp",
        needs_large_stack=True,
    )


@entrant(apt="mopac")
def mopac(site: Site) -> Job:
    """MOPAC: the PM7 heat of formation and gradient of the nanodiamond C286H144"""
    return heat_of_formation(site, nanodiamond(site.size(6, 2)), "GRADIENTS")


@entrant(pip="pyscf")
def pyscf(site: Site) -> Job:
    """PySCF: the CCSD energy of pentane, in the basis cc-pVDZ"""
    molecule = site.write("alkane.xyz", xyz(alkane(site.size(5, 1))))
    return Job([site.python("pyscf"), SCRIPTS / "coupled_cluster.py", molecule], absolute_tolerance=1e-7)


@entrant("long", apt="mopac")
def mopac_long(site: Site) -> Job:
    """MOPAC: the PM7 heat of formation of a droplet of 750 water molecules, which has 4500 orbitals"""
    # A nanodiamond of that size does not converge in MOPAC.
    return heat_of_formation(site, water_droplet(site.size(750, 8)), "")


@entrant("long", conda="dftbplus=*=nompi*")
def dftbplus_long(site: Site) -> Job:
    """DFTB+: the GFN1-xTB energy of the nanodiamond C969H324, which has 4524 orbitals"""
    # DFTB's own parameters are in no package. Of the built-in methods, this is the nearest to it.
    diamond = xyz(nanodiamond(site.size(9, 2)))
    site.write("dftb_in.hsd", f'Geometry = xyzFormat {{\n{diamond}}}\nHamiltonian = xTB {{ Method = "GFN1-xTB" }}\n')
    return Job(
        [site.program("dftb+")],
        results=r"^Total Energy: +(\S+)",
        absolute_tolerance=1e-6,
        openblas="openmp",
        needs_large_stack=True,
        settings={"OMP_STACKSIZE": "512M"},
    )
