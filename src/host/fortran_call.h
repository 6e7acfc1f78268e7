// A Call as the argument list of a Fortran BLAS routine.
#pragma once

#include <array>

#include "core/call.h"

namespace gpublas::host {

// Such as "dgemm_".
std::array<char, 32> fortran_symbol(Routine routine, Precision precision);

// Compilers return complex numbers in different ways. OpenBLAS's dsdot rounds its products to single precision.
constexpr bool has_fortran_call(Routine routine, Precision precision) {
  return routine != Routine::dotc && routine != Routine::dsdot && (routine != Routine::dot || !is_complex(precision));
}

// `f` is the address of that symbol in some library. Vectors' increments must be positive.
void call_fortran(void* f, const Call& call);

}  // namespace gpublas::host
