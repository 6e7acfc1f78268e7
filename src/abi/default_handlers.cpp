// xerbla_ and cblas_xerbla. Defining them makes the linker export a program's own, which then take precedence.
// But when we are preloaded ours hide those in the program's shared libraries, such as R's, so they pass reports on.
#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "abi/public.h"
#include "core/message.h"
#include "core/shared_library.h"

namespace {

using gpublas::SharedLibrary;

// A BLAS's or LAPACK's handler is only another default, and may stop the program.
bool is_blas_or_lapack(const SharedLibrary& library) {
  return std::ranges::any_of(std::array{"dgemm_", "cblas_dgemm", "dgetrf_"},
                             [&](const char* name) { return library.own_symbol(name) != nullptr; });
}

// Only libraries loaded after us: an earlier one's handler has had its turn, and may be what called us.
template <class Handler>
Handler* hidden_handler(const char* name) {
  bool after_us = false;
  const std::optional<SharedLibrary> owner = SharedLibrary::find_loaded([&](const SharedLibrary& library) {
    after_us = after_us || library.is_gpublas();
    return after_us && library.own_symbol(name) != nullptr && !is_blas_or_lapack(library);
  });
  return owner ? reinterpret_cast<Handler*>(owner->own_symbol(name)) : nullptr;
}

}  // namespace

void xerbla_(const char* routine, const int* position, size_t routine_length) {
  if (auto* handler = hidden_handler<decltype(xerbla_)>("xerbla_")) return handler(routine, position, routine_length);
  // C callers pass the length as an int, or not at all.
  constexpr unsigned kLongestName = 32;
  std::string_view name(routine, strnlen(routine, std::min(static_cast<unsigned>(routine_length), kLongestName)));
  name = name.substr(0, name.find(' '));
  gpublas::print_line("argument %d of %.*s is invalid; the call did nothing", *position, static_cast<int>(name.size()),
                      name.data());
}

void cblas_xerbla(int position, const char* routine, const char* format, ...) {
  auto* handler = hidden_handler<decltype(cblas_xerbla)>("cblas_xerbla");
  if (handler == nullptr) return xerbla_(routine, &position, std::strlen(routine));
  std::array<char, 256> detail{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(detail.data(), detail.size(), format, arguments);
  va_end(arguments);
  handler(position, routine, "%s", detail.data());
}
