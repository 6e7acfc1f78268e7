// How a product's operands share the device's memory.
#pragma once

#include <optional>

#include "gpu/planners/planner.h"

namespace gpublas::gpu {

// An operand that stays has room for all of it. The others pass through a few slots: C in blocks of
// block_rows x block_cols, and A and B in the matching panels, `slice` terms deep.
struct GemmLayout {
  static constexpr Index kInputSlots = 3;
  static constexpr Index kOutputSlots = 2;

  bool a_stays = true;
  bool b_stays = true;
  bool c_stays = true;
  Index block_rows = 0;
  Index block_cols = 0;
  Index slice = 0;

  [[nodiscard]] bool all_stay() const { return a_stays && b_stays && c_stays; }
};

std::optional<GemmLayout> choose_layout(const Call& call, const Resources& resources);

}  // namespace gpublas::gpu
