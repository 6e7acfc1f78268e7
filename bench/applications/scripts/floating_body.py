"""Prints a half-submerged sphere's added mass and damping in heave. usage: floating_body.py PANELS_AROUND"""

import sys

import capytaine as cpt

cpt.set_logging("ERROR")
around = int(sys.argv[1])
mesh = cpt.mesh_sphere(radius=5, resolution=(around, around)).immersed_part()
body, solver = cpt.FloatingBody(mesh, dofs=cpt.rigid_body_dofs()), cpt.BEMSolver()
for frequency in (0.6, 1.0, 1.4):
    result = solver.solve(cpt.RadiationProblem(body=body, radiating_dof="Heave", omega=frequency))
    print(result.added_mass["Heave"], result.radiation_damping["Heave"])
