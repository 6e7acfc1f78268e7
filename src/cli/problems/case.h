// What to time, as named on the command line.
#pragma once

#include <string>

#include "core/solver_call.h"

namespace gpublas::problems {

struct Case {
  std::string name;
  Call call;                  // its matrices have shapes but no data; for LAPACK it has none
  SolverCall solver{};        // for LAPACK, likewise
  Index count = 1;            // of a strided batch
  Index rank = 0;             // of a LAPACK problem's matrix, if it is not full
  bool fresh_output = false;  // newly allocated for each run
  bool mixed = false;         // a threaded call on the host comes before each run, and is timed with it
  // The rest is for gpublas; other peers get ordinary memory, and the same product by its Fortran name.
  bool row_major = false;
  bool pinned = false;
  bool promised = false;  // the first operand

  [[nodiscard]] double flops() const {
    if (is_lapack(call.routine)) return flops_of(solver.facts().multiply_adds, call.precision);
    return call.flops() * static_cast<double>(count);
  }
};

inline bool is_triangular(const Call& call) {
  return is_among(call.routine, {Routine::trmm, Routine::trsm, Routine::trsv});
}

// Such as "dgemm:4096", "sgemm:1000x800x500:TN:beta=1:pad=8" or "dtrsm:512:right:t". Throws std::invalid_argument.
Case parse_case(const std::string& name);

}  // namespace gpublas::problems
