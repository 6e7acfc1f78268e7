// The helpers that Netlib's BLAS exports, and that LAPACK and other callers link to.
#include <algorithm>

#include "abi/decode.h"

namespace {

using namespace gpublas::abi;

template <class Integer>
void report_with(auto handler, const char* routine, Integer routine_length, const Integer* position) {
  std::array<char, 32> name{};
  name.fill(' ');
  std::copy_n(routine, std::clamp<Integer>(routine_length, 0, name.size()), name.begin());
  handler(name.data(), position, name.size());
}

int is_same_letter(char first, char second) { return upper_case(first) == upper_case(second) ? 1 : 0; }

}  // namespace

int lsame_(const char* first, const char* second) { return is_same_letter(*first, *second); }
int64_t lsame_64_(const char* first, const char* second) { return is_same_letter(*first, *second); }

void xerbla_array_(const char* routine, const int* routine_length, const int* position) {
  report_with(xerbla_, routine, *routine_length, position);
}
void xerbla_array_64_(const char* routine, const int64_t* routine_length, const int64_t* position) {
  report_with(xerbla_64_, routine, *routine_length, position);
}
