// The helpers that Netlib's BLAS exports, and that LAPACK and other callers link to.
#include <algorithm>

#include "abi/decode.h"

int RowMajorStrg = 0;     // NOLINT(readability-identifier-naming)
int CBLAS_CallFromC = 0;  // NOLINT(readability-identifier-naming)

int lsame_(const char* first, const char* second) {
  return gpublas::abi::decode(first) == gpublas::abi::decode(second) ? 1 : 0;
}

void xerbla_array_(const char* routine, const int* routine_length, const int* position) {
  std::array<char, 32> name{};
  name.fill(' ');
  std::copy_n(routine, std::clamp<int>(*routine_length, 0, name.size()), name.begin());
  xerbla_(name.data(), position, name.size());
}
