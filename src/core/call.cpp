#include "core/call.h"

#include <cstdio>

namespace gpublas {

Call Call::part(const Region& region) const {
  Call call = *this;
  call.c = c.block(region);
  if (routine == Routine::axpy) call.a = a.block(region);
  if (routine == Routine::gemm) {
    const Range terms{0, depth()};
    call.a = a.block(stored(op_a, region.rows, terms));
    call.b = b.block(stored(op_b, terms, region.cols));
  }
  return call;
}

std::array<char, 16> routine_name(Routine routine, Precision precision) {
  static constexpr std::array<const char*, kRoutines> kStems{"gemm", "axpy", "dot", "nrm2", "amax"};
  std::array<char, 16> name{};
  std::snprintf(name.data(), name.size(), "%s%c%s", routine == Routine::iamax ? "i" : "", "sdcz"[ordinal(precision)],
                kStems[ordinal(routine)]);
  return name;
}

}  // namespace gpublas
