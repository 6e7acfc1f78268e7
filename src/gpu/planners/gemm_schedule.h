// The order in which the blocks of C are computed.
#pragma once

#include <vector>

#include "gpu/planners/gemm_layout.h"

namespace gpublas::gpu {

// A block of C, summed over k in slices that end at `slice_ends`.
struct GemmJob {
  Region block;
  std::vector<Index> slice_ends;
};

// Jobs reach the rows and columns of C in rising order, so what has been uploaded is always a prefix.
std::vector<GemmJob> schedule_gemm(const Call& call, const GemmLayout& layout, const Resources& resources);

}  // namespace gpublas::gpu
