"""Prints a molecule's CCSD energy, with the carbons' cores frozen. usage: coupled_cluster.py MOLECULE.xyz"""

import sys

from pyscf import cc, gto, scf

molecule = gto.M(atom=sys.argv[1], basis="cc-pvdz", max_memory=16000, verbose=0)
print(cc.CCSD(scf.RHF(molecule).run(), frozen=molecule.elements.count("C")).run().e_tot)
