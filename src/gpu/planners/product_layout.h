// How a product's operands share the device's memory.
#pragma once

#include <optional>

#include "gpu/plan/layout.h"

namespace gpublas::gpu {

// Whether each row of the output needs a line of this input, and whether each column does.
struct Feeds {
  bool rows = false;
  bool cols = false;
};
Feeds feeds(const Call& call, Role input);

// A job is a block of the output, summed in slices from the matching panels of the inputs. If the block is all of the
// output and the slice all of the terms, everything fits, and one device may cut the work as it likes.
std::optional<Layout> product_layout(const Task& task, const Resources& resources,
                                     Index output_slots = OperandSpace::kOutputSlots);

}  // namespace gpublas::gpu
