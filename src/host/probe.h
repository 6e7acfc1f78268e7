// Tiny calls that show how a library's routine must be called, and whether it is the standard one. No routine that
// computes is asked about another, since one that the program does not use may be a stub.
#pragma once

#include <optional>

#include "host/fortran_call.h"

namespace gpublas::host {

class HostBlas;

struct Findings {
  Returns returns = Returns::unknown;  // stays so unless it is the standard routine, on numbers of the standard size
  std::optional<bool> has_ilp64_integers;
  bool is_faulty = false;
};

// `function` is the library's Fortran routine. The width of integers is sought only if the library's is not known.
Findings probe(const HostBlas& blas, void* function, Routine routine, Precision precision);

// For a library that has the C interface alone, whose routines cannot be called without knowing their arguments.
std::optional<bool> has_ilp64_cblas(const HostBlas& blas);

// All LAPACK routines have one but the norms. Most of R's have none.
bool has_info(Routine routine);
// Every LAPACK sets all of `info`. Empty if the routine does not report success on an empty problem.
std::optional<bool> has_ilp64_info(void* function, Routine routine, Precision precision);

// Whether it is OpenBLAS, or its dgemm is at least twice as fast as three plain loops. Netlib's reference code is not.
bool is_optimised(const HostBlas& blas);

}  // namespace gpublas::host
