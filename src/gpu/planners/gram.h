// A Gram product is a gemm of an array with its own transpose or adjoint. Its result must be exactly symmetric or
// Hermitian, which blocks that are summed in different orders are not. So its lower triangle is computed and mirrored.
#pragma once

#include "gpu/plan/plan_builder.h"

namespace gpublas::gpu {

bool is_gram(const Call& call);

// The next two queue a kernel on tiles that may each stand for a batch, with the strides of `repeat`'s roles a and c.
// If the tiles are the same square, its lower triangle is mirrored in place.
void mirror(const Call& gram, const Tile& from, const Tile& to, PlanBuilder& builder, const Repeat& repeat = {});
// An output that is in GPU memory need not be symmetric, so the product is formed beside it and then added.
void add_to_output(const Call& gram, const Tile& from, const Matrix& to, PlanBuilder& builder,
                   const Repeat& repeat = {});

}  // namespace gpublas::gpu
