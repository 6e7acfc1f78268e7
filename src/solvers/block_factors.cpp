#include "solvers/block_factors.h"

#include "solvers/checked_steps.h"
#include "solvers/products.h"

namespace gpublas::solvers {
namespace {

// As the kernel SeparateFactors takes them.
struct Interchanges {
  explicit Interchanges(const std::vector<int>& pivots) : partners(ascending(std::ssize(pivots))), swapped(partners) {
    const Index n = std::ssize(pivots);
    for (int row = 0; row < n; ++row) {
      if (pivots[row] < 0) {
        Workspace::require(row + 1 < n && pivots[row + 1] == pivots[row]);
        std::swap(partners[row], partners[row + 1]);
        ++row;
      }
      const Index other = std::abs(Index{pivots[row]}) - 1;
      Workspace::require(other >= row && other < n);
      swapped[row] = static_cast<int>(other);
    }
  }

  std::vector<int> partners, swapped;
};

}  // namespace

DeviceMatrix reversed(Workspace& gpu, const DeviceMatrix& a, Band target) {
  std::vector<int> order = ascending(a.rows);
  std::ranges::reverse(order);
  const DeviceMatrix backwards = gpu.upload(order);
  return gpu.copy_of(a, {.band = target, .row_order = backwards, .col_order = backwards});
}

std::vector<int> reversed(const std::vector<int>& pivots) {
  const int end = static_cast<int>(pivots.size()) + 1;
  std::vector<int> result(pivots.rbegin(), pivots.rend());
  for (int& pivot : result) pivot = (pivot < 0 ? -end : end) - pivot;
  return result;
}

BlockFactors::BlockFactors(Workspace& gpu, Op op, char uplo, const DeviceMatrix& stored, const std::vector<int>& pivots)
    : gpu_(gpu), op_(op), l_(unit_lower(stored)), blocks_(gpu.allocate(stored.rows, 2)) {
  const Index n = stored.rows;
  const auto [partners, swapped] = Interchanges(pivots);
  partners_ = gpu.upload(partners);
  const gpu::kernels::SeparateFactors kernel{stored.array(), blocks_.array(), partners_.integers(),
                                             gpu.upload(swapped).integers(), conjugates(op)};
  std::vector<int> order = ascending(n);
  if (uplo == 'U') std::ranges::reverse(order);
  for (Index row = 0; row < n; ++row) std::swap(order[row], order[swapped[row]]);
  order_ = gpu.upload(order);
  inverse_order_ = gpu.upload(inverse_of(order));
  gpu.run({kernel, is_complex(stored.precision)});

  probes_ = random_probes(gpu, n);
  const DeviceMatrix halfway = times(gpu, op, l_, gpu.copy_of(probes_, {.row_order = order_}));
  apply_blocks(halfway.columns({0, kProbes}), false);
  image_ = gpu.copy_of(times(gpu, Op::none, l_, halfway), {.row_order = inverse_order_});

  const CpuMatrix blocks = gpu.read(blocks_);
  for (Index row = 0; row < n; ++row) Workspace::require(partners[row] != row || blocks(row) != 0.0);
  size_ = Sketch(gpu, image_).largest_product() + Sketch(gpu, halfway).largest_product();
  Workspace::require(std::isfinite(size_));
}

BlockFactors BlockFactors::upload(Workspace& gpu, Op op, char uplo, const Operand& a, const Operand& ipiv) {
  const std::vector<int> pivots = integers_of(ipiv);
  if (uplo == 'L') return {gpu, op, uplo, gpu.upload_copy(a), pivots};
  return {gpu, op, uplo, reversed(gpu, gpu.upload(a), {.lowest = 0}), reversed(pivots)};
}

void BlockFactors::apply_blocks(const DeviceMatrix& x, bool inverts) const {
  gpu_.run(
      {gpu::kernels::ApplyBlocks{blocks_.array(), x.array(), partners_.integers(), inverts}, is_complex(x.precision)});
}

void BlockFactors::solve(const DeviceMatrix& b, const DeviceMatrix& spare) const {
  const SolutionCheck check(gpu_, b, probes_, Made::lately);
  gpu_.copy(b, spare, {.row_order = order_});
  divide(gpu_, Side::left, Op::none, l_, spare);
  apply_blocks(spare, true);
  divide(gpu_, Side::left, op_, l_, spare);
  gpu_.copy(spare, b, {.row_order = inverse_order_});
  // The probes are real, and a symmetric matrix's adjoint is its conjugate.
  check.run(b, conjugates(op_) ? image_ : gpu_.copy_of(image_, {.op = Op::conjugate}), size_);
}

// Computed as op(Z) inverse(D) Z, with Z = inverse(L), which is symmetric up to rounding. Solving for the identity
// would give two triangles that differ by the forward error.
DeviceMatrix BlockFactors::inverse() const {
  const Index n = blocks_.rows;
  const DeviceMatrix z = identity(gpu_, n);
  solve_triangular(gpu_, Op::none, l_, z);
  const DeviceMatrix divided = gpu_.copy_of(z), product = gpu_.allocate(n, n);
  apply_blocks(divided, true);
  multiply(gpu_, {.op_a = op_, .a = z, .b = divided, .c = product});
  gpu_.copy(product, z, {.row_order = inverse_order_, .col_order = inverse_order_});
  mirror(gpu_, op_, lower(z));

  const Sketch back(gpu_, times(gpu_, Op::none, {z}, image_));
  check_equal(gpu_, Check::residual, back, gpu_.read(probes_), limit(gpu_, n) * size_ * back.largest_sum());
  return z;
}

}  // namespace gpublas::solvers
