// The helpers that Netlib's BLAS exports, and that LAPACK and other callers link to.
#include <algorithm>

#include "abi/decode.h"
#include "abi/names.h"

using namespace gpublas::abi;

Integer GPUBLAS_FORTRAN_NAME(lsame)(const char* first, const char* second) {
  return upper_case(*first) == upper_case(*second) ? 1 : 0;
}

void GPUBLAS_FORTRAN_NAME(xerbla_array)(const char* routine, const Integer* routine_length, const Integer* position) {
  std::array<char, 32> name{};
  name.fill(' ');
  std::copy_n(routine, std::clamp<Integer>(*routine_length, 0, name.size()), name.begin());
  GPUBLAS_FORTRAN_NAME(xerbla)(name.data(), position, name.size());
}
