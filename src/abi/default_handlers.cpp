// xerbla_ and cblas_xerbla. Defining them makes the linker export a program's own, which then take precedence.
// But when we are preloaded ours hide those in the program's shared libraries, such as R's, so they pass reports on.
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "abi/public.h"
#include "abi/report.h"

namespace {

using gpublas::Naming;
using namespace gpublas::abi;

template <class Integer>
void pass_on_from_cblas(void* hidden, auto fortran_handler, Integer position, const char* routine, const char* format,
                        va_list arguments) {
  if (hidden == nullptr) return fortran_handler(routine, &position, std::strlen(routine));
  std::array<char, 256> detail{};
  std::vsnprintf(detail.data(), detail.size(), format, arguments);
  reinterpret_cast<void (*)(Integer, const char*, const char*, ...)>(hidden)(position, routine, "%s", detail.data());
}

}  // namespace

void xerbla_(const char* routine, const int* position, size_t routine_length) {
  pass_on_or_print(Naming::plain, routine, *position, routine_length);
}

void xerbla_64_(const char* routine, const int64_t* position, size_t routine_length) {
  pass_on_or_print(Naming::ilp64, routine, *position, routine_length);
}

void cblas_xerbla(int position, const char* routine, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pass_on_from_cblas(hidden_handler(Naming::plain, "cblas_xerbla"), xerbla_, position, routine, format, arguments);
  va_end(arguments);
}

void cblas_xerbla_64(int64_t position, const char* routine, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pass_on_from_cblas(hidden_handler(Naming::ilp64, "cblas_xerbla_64"), xerbla_64_, position, routine, format,
                     arguments);
  va_end(arguments);
}

// The handlers have no stubs: they are the same for all callers.
extern "C" [[gnu::visibility("default"), gnu::alias("cblas_xerbla_64")]] decltype(cblas_xerbla_64) cblas_xerbla64_;
