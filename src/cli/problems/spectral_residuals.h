// The part of residual() for eigenproblems and the SVD.
#pragma once

#include "cli/problems/arrays.h"

namespace gpublas::problems {

double of_hermitian_eigenproblem(const Finished& call);
double of_reduction(const Finished& call);
double of_sylvester_equation(const Finished& call);
double of_general_eigenproblem(const Finished& call);
double of_schur_form(const Finished& call);
double of_singular_values(const Finished& call);
double of_singular_vectors(const Finished& call);

}  // namespace gpublas::problems
