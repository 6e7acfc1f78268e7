// xerbla_ and cblas_xerbla. Defining them makes the linker export a program's own, which then take precedence.
// But when we are preloaded ours hide those in the program's shared libraries, such as R's, so they pass reports on.
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "abi/names.h"
#include "abi/public.h"
#include "abi/report.h"

using namespace gpublas::abi;

void GPUBLAS_FORTRAN_NAME(xerbla)(const char* routine, const Integer* position, size_t routine_length) {
  pass_on_or_print(kNaming, routine, *position, routine_length);
}

void GPUBLAS_CBLAS_NAME(xerbla)(Integer position, const char* routine, const char* format, ...) {
  auto* handler = reinterpret_cast<decltype(GPUBLAS_CBLAS_NAME(xerbla))*>(
      hidden_handler(kNaming, is_wide(kNaming) ? "cblas_xerbla_64" : "cblas_xerbla"));
  if (handler == nullptr) return GPUBLAS_FORTRAN_NAME(xerbla)(routine, &position, std::strlen(routine));
  std::array<char, 256> detail{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(detail.data(), detail.size(), format, arguments);
  va_end(arguments);
  handler(position, routine, "%s", detail.data());
}
// The handlers have no stubs: they are the same for all callers.
GPUBLAS_FOR(GPUBLAS_ALIAS_, GPUBLAS_FAMILY)(GPUBLAS_PLAIN_ALIAS, xerbla)
