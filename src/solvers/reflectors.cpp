#include "solvers/reflectors.h"

#include <bit>

#include "solvers/products.h"

namespace gpublas::solvers {

Reflectors::Reflectors(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& tau, Index width)
    : gpu_(gpu),
      width_(width > 0 ? width
                       : std::min<Index>(2 * gpu.tile_edge(), std::bit_ceil(static_cast<std::size_t>(tau.rows)))),
      vectors_(gpu.allocate(a.rows, tau.rows, a.precision)),
      triangles_(gpu.allocate(width_, tau.rows, a.precision)) {
  set_to_identity(gpu, vectors_.corner(tau.rows, tau.rows));
  gpu.copy(a, vectors_, {.band = {.lowest = 1}});
  make_triangles(tau);
}

// Two neighbouring groups of reflectors with the triangles T1 and T2 have between them -T1 (V1^H V2) T2. So the groups
// double in size, from single reflectors up to blocks.
void Reflectors::make_triangles(const DeviceMatrix& tau) {
  const Index count = vectors_.cols;
  const DeviceMatrix products = gpu_.allocate(width_, count, vectors_.precision);
  const auto multiply_blocks = [&](Index first, Index size, Index blocks) {
    const DeviceMatrix v = vectors_.block({{first, vectors_.rows}, {first, first + size}});
    multiply(gpu_, {.op_a = Op::adjoint, .a = v, .b = v, .c = products.block({{0, size}, {first, first + size}})},
             {blocks, {{width_ * v.ld, width_ * v.ld, width_ * products.ld}}});
  };
  if (count >= width_) multiply_blocks(0, width_, count / width_);
  if (count % width_ > 0) multiply_blocks(count - count % width_, count % width_, 1);

  const DeviceMatrix partial = gpu_.temporary(width_, count, vectors_.precision);
  const bool complex = is_complex(vectors_.precision);
  using gpu::kernels::JoinTriangles;
  gpu_.run({gpu::kernels::StartTriangles{tau.array(), triangles_.array()}, complex});
  for (Index half = 1; half < width_; half *= 2) {
    gpu_.run({JoinTriangles{products.array(), triangles_.array(), partial.array(), half, false}, complex});
    gpu_.run({JoinTriangles{triangles_.array(), partial.array(), triangles_.array(), half, true}, complex});
  }
}

// `c` has the rows from the block's first on.
void Reflectors::apply_block(Range block, Op op, const DeviceMatrix& c, const DeviceMatrix& scratch) const {
  const DeviceMatrix v = vectors_.block({{block.begin, vectors_.rows}, block});
  const DeviceMatrix projected = scratch.corner(block.size(), c.cols);
  const DeviceMatrix weights = scratch.block({{width_, width_ + block.size()}, {0, c.cols}});
  multiply(gpu_, {.op_a = Op::adjoint, .a = v, .b = c, .c = projected});
  multiply(gpu_, {.op_a = op, .a = triangles_.block({{0, block.size()}, block}), .b = projected, .c = weights});
  multiply(gpu_, {.alpha = -1, .beta = 1, .a = v, .b = weights, .c = c});
}

void Reflectors::apply(Op op, const DeviceMatrix& c) const {
  const DeviceMatrix scratch = gpu_.temporary(2 * width_, c.cols, c.precision);
  const Index blocks = ceil_div(vectors_.cols, width_);
  for (Index step = 0; step < blocks; ++step) {
    const Index first = (op == Op::none ? blocks - 1 - step : step) * width_;
    apply_block({first, std::min(first + width_, vectors_.cols)}, op, c.rows_in({first, c.rows}), scratch);
  }
}

void Reflectors::apply_to_triangle(const DeviceMatrix& c) const {
  const DeviceMatrix scratch = gpu_.temporary(2 * width_, c.cols, c.precision);
  for (Index first = (vectors_.cols - 1) / width_ * width_; first >= 0; first -= width_) {
    const Range block{first, std::min(first + width_, vectors_.cols)};
    apply_block(block, Op::none, c.block({{first, c.rows}, {first, c.cols}}), scratch);
  }
}

}  // namespace gpublas::solvers
