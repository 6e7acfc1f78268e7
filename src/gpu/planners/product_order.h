// The order in which the blocks of a product's output are computed.
#pragma once

#include <vector>

#include "gpu/plan/layout.h"

namespace gpublas::gpu {

// A block of the output, summed over k in slices that end at `slice_ends`.
struct ProductJob {
  Region block;
  std::vector<Index> slice_ends;
};

std::vector<ProductJob> order_product(const Task& task, const Layout& layout, const Resources& resources);

}  // namespace gpublas::gpu
