#include "abi/xerbla.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "abi/public.h"

namespace gpublas::abi {

// The handlers are defined in another file, so these calls go through the loader and reach the program's first.

void report_to_fortran(Routine routine, Precision precision, int position) {
  std::array<char, 16> name{};
  std::snprintf(name.data(), name.size(), "%-6.15s", routine_name(routine, precision).data());
  std::ranges::transform(name, name.begin(), [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
  xerbla_(name.data(), &position, std::strlen(name.data()));
}

void report_to_cblas(Routine routine, Precision precision, int position) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "cblas_%s", routine_name(routine, precision).data());
  RowMajorStrg = 0;  // the position needs no renumbering
  cblas_xerbla(position, name.data(), "%s", "");
}

}  // namespace gpublas::abi
