"""Density functional theory of solids."""

import itertools
import random

from jobs import Job, Site

from .entrants import entrant

# YBa2Cu3O7 as measured, in lattice coordinates.
SUPERCONDUCTOR = {
    "Y": [".5 .5 .5"],
    "Ba": [".5 .5 .1843", ".5 .5 .8157"],
    "Cu": ["0 0 0", "0 0 .3556", "0 0 .6444"],
    "O": ["0 .5 0", ".5 0 .3773", ".5 0 .6227", "0 .5 .3789", "0 .5 .6211", "0 0 .1584", "0 0 .8416"],
}


@entrant(apt="quantum-espresso quantum-espresso-data openmpi-bin")
def quantum_espresso(site: Site) -> Job:
    """Quantum ESPRESSO: the energy and forces of 64 thermally displaced silicon atoms, with an MPI rank on each core"""
    cells, chance = site.size(2, 1), random.Random(1)
    atoms = [
        "Si" + "".join(f" {(x / 2 + shift + chance.gauss(0, 0.008)) / cells:.7f}" for x in corner)
        for corner in itertools.product(range(2 * cells), repeat=3)
        if sum(corner) % 2 == 0
        for shift in (0, 0.25)
    ]
    pseudopotential = site.data("espresso/pseudo/Si.pz-vbc.UPF")
    cards = [
        f"&control calculation='scf', pseudo_dir='{pseudopotential.parent}', outdir='.', disk_io='none', tprnfor=.true. /",
        f"&system ibrav=1, celldm(1)={10.2 * cells}, nat={len(atoms)}, ntyp=1, ecutwfc=25, nosym=.true. /",
        "&electrons conv_thr=1e-6 /",
        f"ATOMIC_SPECIES\nSi 28.086 {pseudopotential.name}",
        "K_POINTS tpiba\n1\n0.25 0.25 0.25 1",
        "ATOMIC_POSITIONS alat",
    ]
    return Job(
        [site.program("pw.x"), "-in", site.write("silicon.in", "\n".join([*cards, *atoms, ""]))],
        results=r"^! +total energy += +(\S+)",
        absolute_tolerance=1e-6,
        openblas="pthreads",
        ranks=site.cores,
    )


@entrant(apt="elk-lapw")
def elk(site: Site) -> Job:
    """Elk: four all-electron loops for YBa2Cu3O7, with OpenMP over the k-points"""
    species = [
        f"'{element}.in'\n{len(positions)}" + "".join(f"\n{position} 0 0 0" for position in positions)
        for element, positions in SUPERCONDUCTOR.items()
    ]
    blocks = {
        "tasks": 0,
        "maxscl": site.size(4, 1),
        "rgkmax": site.size(7, 4),
        "ngridk": f"{site.size(8, 1)} {site.size(8, 1)} {site.size(2, 1)}",
        "vkloff": "0.5 0.5 0.5",
        "sppath": f"'{site.data('elk-lapw/species')}/'",
        "avec": "7.2246 0 0\n0 7.3442 0\n0 0 22.0733",
        "atoms": "\n".join([str(len(species)), *species]),
    }
    site.write("elk.in", "".join(f"{name}\n{value}\n\n" for name, value in blocks.items()))
    return Job(
        [site.program("elk-lapw")],
        output="TOTENERGY.OUT",
        absolute_tolerance=1e-4,
        openblas="openmp",
        needs_large_stack=True,
        settings={"OMP_STACKSIZE": "256M"},
    )
