#include "solvers/reflectors.h"

#include <bit>

#include "solvers/products.h"

namespace gpublas::solvers {

Reflectors::Reflectors(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& tau, Index width)
    : Reflectors(gpu, a, tau.rows, width) {
  take({0, tau.rows}, a, tau);
}

Reflectors::Reflectors(Workspace& gpu, const DeviceMatrix& a, Index count, Index width)
    : gpu_(gpu),
      width_(width > 0 ? width : std::min<Index>(2 * gpu.tile_edge(), std::bit_ceil(static_cast<std::size_t>(count)))),
      vectors_(gpu.allocate(a.rows, count, a.precision)),
      triangles_(gpu.allocate(width_, count, a.precision)) {
  set_to_identity(gpu, vectors_.corner(count, count));
}

void Reflectors::take(Range next, const DeviceMatrix& a, const DeviceMatrix& tau) const {
  const Region own{{next.begin, a.rows}, next};
  gpu_.copy(a.block(own), vectors_.block(own), {.band = {.lowest = 1}});
  make_triangles(vectors_.block(own), tau.rows_in(next), triangles_.columns(next));
}

// Two neighbouring groups of reflectors with the triangles T1 and T2 have between them -T1 (V1^H V2) T2. So the groups
// double in size, from single reflectors up to blocks.
void Reflectors::make_triangles(const DeviceMatrix& vectors, const DeviceMatrix& tau,
                                const DeviceMatrix& triangles) const {
  const Index count = vectors.cols;
  const DeviceMatrix products = gpu_.allocate(width_, count, vectors.precision);
  const auto multiply_blocks = [&](Index first, Index size, Index blocks) {
    const DeviceMatrix v = vectors.block({{first, vectors.rows}, {first, first + size}});
    multiply(gpu_, {.op_a = Op::adjoint, .a = v, .b = v, .c = products.block({{0, size}, {first, first + size}})},
             {blocks, {{width_ * v.ld, width_ * v.ld, width_ * products.ld}}});
  };
  if (count >= width_) multiply_blocks(0, width_, count / width_);
  if (count % width_ > 0) multiply_blocks(count - count % width_, count % width_, 1);

  const DeviceMatrix partial = gpu_.temporary(width_, count, vectors.precision);
  const bool complex = is_complex(vectors.precision);
  using gpu::kernels::JoinTriangles;
  gpu_.run({gpu::kernels::StartTriangles{tau.array(), triangles.array()}, complex});
  for (Index half = 1; half < width_; half *= 2) {
    gpu_.run({JoinTriangles{products.array(), triangles.array(), partial.array(), half, false}, complex});
    gpu_.run({JoinTriangles{triangles.array(), partial.array(), triangles.array(), half, true}, complex});
  }
}

// `c` has the rows from the block's first on. A part of a block has the same part of its triangle.
void Reflectors::apply_block(Range block, Op op, const DeviceMatrix& c, const DeviceMatrix& scratch) const {
  const DeviceMatrix v = vectors_.block({{block.begin, vectors_.rows}, block});
  const DeviceMatrix projected = scratch.corner(block.size(), c.cols);
  const DeviceMatrix weights = scratch.block({{width_, width_ + block.size()}, {0, c.cols}});
  multiply(gpu_, {.op_a = Op::adjoint, .a = v, .b = c, .c = projected});
  const Range in_triangle{block.begin % width_, block.begin % width_ + block.size()};
  multiply(gpu_, {.op_a = op, .a = triangles_.block({in_triangle, block}), .b = projected, .c = weights});
  multiply(gpu_, {.alpha = -1, .beta = 1, .a = v, .b = weights, .c = c});
}

void Reflectors::apply(Range some, Op op, const DeviceMatrix& c) const {
  const DeviceMatrix scratch = gpu_.temporary(2 * width_, c.cols, c.precision);
  std::vector<Range> blocks;
  for (Index first = some.begin; first < some.end; first = blocks.back().end) {
    const auto cut = std::ranges::upper_bound(cuts_, first);
    blocks.push_back({first, std::min({round_up(first + 1, width_), cut == cuts_.end() ? some.end : *cut, some.end})});
  }
  if (op == Op::none) std::ranges::reverse(blocks);
  for (const Range block : blocks) apply_block(block, op, c.rows_in({block.begin, c.rows}), scratch);
}

void Reflectors::apply_to_triangle(const DeviceMatrix& c) const {
  const DeviceMatrix scratch = gpu_.temporary(2 * width_, c.cols, c.precision);
  for (Index first = (vectors_.cols - 1) / width_ * width_; first >= 0; first -= width_) {
    const Range block{first, std::min(first + width_, vectors_.cols)};
    apply_block(block, Op::none, c.block({{first, c.rows}, {first, c.cols}}), scratch);
  }
}

}  // namespace gpublas::solvers
