// What the checks of one call have found.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/precision.h"

namespace gpublas::solvers {

enum class Check : std::uint8_t { finiteness, residual, orthogonality, order, invariants, pivots };
inline constexpr std::array kCheckNames{"finiteness", "residual", "orthogonality", "order", "invariants", "pivots"};

struct Report {
  std::array<int, kCheckNames.size()> rejections{};
  double closest = 0;  // the largest share of its limit that a check has passed with

  [[nodiscard]] bool has_rejections() const { return std::ranges::max(rejections) > 0; }
};

}  // namespace gpublas::solvers
