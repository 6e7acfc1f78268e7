// A Call as the argument list of a Fortran BLAS or LAPACK routine.
#pragma once

#include "core/call.h"

namespace gpublas::host {

// Such as "dgemm_".
inline auto fortran_symbol(Routine routine, Precision precision, Family family = Family::plain) {
  return symbol_in(family, routine_name(routine, precision).data(), "_");
}

// Compilers return complex numbers in different ways, so these are called by their CBLAS names, which end in _sub.
constexpr bool is_complex_dot(Routine routine, Precision precision) {
  return (routine == Routine::dot || routine == Routine::dotc) && is_complex(precision);
}

// `f` is the address of that symbol in some library, whose integers may be `wide`. Increments must be positive, and
// arrays of integers of the library's width.
void call_fortran(void* f, const Call& call, bool wide = false);

}  // namespace gpublas::host
