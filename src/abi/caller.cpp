#include "abi/caller.h"

#include <cstdio>
#include <cstring>

namespace gpublas::abi {

// The handlers are defined in another file, so these calls go through the loader and reach the program's first.
void Caller::report(const char* routine, bool is_cblas, int position) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), is_cblas ? "cblas_%s" : "%-6s", routine);
  if (is_cblas) {
    RowMajorStrg = 0;  // the position needs no renumbering
    return cblas_xerbla(position, name.data(), "%s", "");
  }
  for (char& letter : name) letter = decode(static_cast<const char*>(&letter));
  xerbla_(name.data(), &position, std::strlen(name.data()));
}

}  // namespace gpublas::abi
