// A Call as the argument list of a Fortran BLAS routine.
#pragma once

#include <array>

#include "core/call.h"

namespace gpublas::host {

// Such as "dgemm_".
std::array<char, 32> fortran_symbol(Routine routine, Precision precision);

// `f` is the address of that symbol in some library. Vectors' increments must be positive.
void call_fortran(void* f, const Call& call);

}  // namespace gpublas::host
