#include "abi/report.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "abi/decode.h"
#include "abi/install.h"
#include "core/message.h"
#include "os/shared_library.h"

int RowMajorStrg = 0;     // NOLINT(readability-identifier-naming)
int CBLAS_CallFromC = 0;  // NOLINT(readability-identifier-naming)

namespace gpublas::abi {

// The handlers are defined in another file, so these calls go through the loader and reach the program's first.
void report_bad_argument(Naming naming, const char* routine, bool is_cblas, int position) {
  // The wheels' OpenBLAS has only the Fortran handler.
  const bool to_cblas = is_cblas && !is_pypi(naming);
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), is_cblas ? "cblas_%s" : "%-6s", routine);
  if (to_cblas) {
    RowMajorStrg = 0;  // the position needs no renumbering
    if (is_ilp64(naming)) return cblas_xerbla_64(position, name.data(), "%s", "");
    return cblas_xerbla(position, name.data(), "%s", "");
  }
  for (char& letter : name) letter = is_cblas ? letter : upper_case(letter);
  const std::size_t length = std::strlen(name.data());
  if (is_pypi(naming)) return pass_on_or_print(naming, name.data(), position, length);
  // The handler may have 64-bit integers under either name.
  const Index wide_position = position;
  if (is_ilp64(naming)) return xerbla_64_(name.data(), &wide_position, length);
  xerbla_(name.data(), reinterpret_cast<const int*>(&wide_position), length);
}

// A handler that ours does not hide has had its turn, and may be what called us. A BLAS's or
// LAPACK's handler is only another default, and may stop the program.
void* hidden_handler(Naming naming, const char* name) {
  const auto is_no_blas = [&](const os::SharedLibrary& library) {
    const auto defines = [&](const char* routine) {
      return library.own_symbol(symbol_in(naming, routine).data()) != nullptr;
    };
    return std::ranges::none_of(std::array{"dgemm_", "cblas_dgemm", "dgetrf_"}, defines);
  };
  const int first = has_joined_late() ? 0 : os::SharedLibrary::first_hidden_position();
  const std::optional<os::SharedLibrary> owner = os::SharedLibrary::find_loaded(name, is_no_blas, first);
  return owner ? owner->own_symbol(name) : nullptr;
}

void pass_on_or_print(Naming naming, const char* routine, Index position, std::size_t routine_length) {
  // A handler with 32-bit integers reads the first half of the position.
  if (auto* handler =
          reinterpret_cast<decltype(xerbla_64_)*>(hidden_handler(naming, symbol_in(naming, "xerbla_").data())))
    return handler(routine, &position, routine_length);
  // C callers pass the length as an int, or not at all.
  constexpr unsigned kLongestName = 32;
  std::string_view name(routine, strnlen(routine, std::min(static_cast<unsigned>(routine_length), kLongestName)));
  name = name.substr(0, name.find(' '));
  print_line("argument %d of %.*s is invalid; the call did nothing", static_cast<int>(position),
             static_cast<int>(name.size()), name.data());
}

}  // namespace gpublas::abi
