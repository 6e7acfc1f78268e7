// A call as the argument list of a Fortran BLAS or LAPACK routine.
#pragma once

#include <type_traits>

#include "core/solver_call.h"

namespace gpublas::host {

// Such as "dgemm_".
inline Symbol fortran_symbol(Routine routine, Precision precision, Naming naming = Naming::plain) {
  return symbol_in(naming, routine_name(routine, precision), "_");
}

// Fortran compilers differ in how a function gives back a float or a complex number.
enum class Returns : std::uint8_t {
  plainly,            // as C does
  as_double,          // a float, in libraries made with f2c
  by_first_argument,  // a complex number, in those and in oneMKL's Intel interface
  unknown,
};

template <class Result, class... Arguments>
Result call_returning(void* function, [[maybe_unused]] Returns returns, Arguments... arguments) {
  if constexpr (std::is_same_v<Result, float>) {
    if (returns == Returns::as_double) [[unlikely]]
      return static_cast<float>(reinterpret_cast<double (*)(Arguments...)>(function)(arguments...));
  } else if constexpr (!std::is_void_v<Result> && !std::is_arithmetic_v<Result>) {
    if (returns == Returns::by_first_argument) {
      Result result{};
      reinterpret_cast<void (*)(Result*, Arguments...)>(function)(&result, arguments...);
      return result;
    }
  }
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// `f` is the address of that symbol in some library, whose integers may be ILP64. Increments must be positive, and
// arrays of integers and the info of the library's width.
void call_fortran(void* f, const Call& call, bool ilp64 = false, Returns returns = Returns::plainly);
void call_fortran(void* f, const SolverCall& call, Returns returns = Returns::plainly);

}  // namespace gpublas::host
