// A product's rounding errors are as small as its terms, whatever their scales. So Z^H A Z shows what is wrong with the
// small values too, and Newton's method removes that. Values that it cannot part, among them all that were lost in the
// errors of the largest, get an eigenproblem of their own.
#include "solvers/refinement.h"

#include "solvers/grading.h"
#include "solvers/products.h"

namespace gpublas::solvers {
namespace {

constexpr Index kSlices = 16;
// The most strongly graded matrices that we accept take about seven steps.
constexpr int kMostSteps = 16;

double largest_in_row(const CpuMatrix& matrix, Index row, Range cols) {
  double largest = 0;
  for (Index col = cols.begin; col < cols.end; ++col) largest = std::max(largest, matrix.real(row, col));
  return largest;
}

}  // namespace

Refinement::Refinement(Workspace& gpu, const Factor& a, std::vector<double> scales)
    : gpu_(gpu),
      unit_(std::ldexp(1.0, std::ilogb(std::ranges::max(scales)))),
      a_(gpu.copy_of(a.matrix, {.band = a.band, .factor = 1 / (unit_ * unit_)})) {
  Workspace::require(std::isnormal(1 / (unit_ * unit_)));
  mirror(gpu, Op::adjoint, {a_, a.band});
  for (double& each : scales) each /= unit_;
  scales_ = gpu.upload(scales);
  for (DeviceMatrix& spare : spares_) spare = gpu.allocate(a_.rows, a_.rows);
}

Eigenpairs Refinement::improve(const DeviceMatrix& z) const {
  for (int count = 0; count < kMostSteps; ++count) {
    Step step = correct(z);
    // Newton's method converges quadratically, so a step below sqrt(eps) leaves only rounding errors.
    if (step.clusters.empty() && step.size < std::sqrt(epsilon(gpu_)) / 4)
      return sorted_and_checked(z, std::move(step.values));
    if (!step.clusters.empty()) part_clusters(z, step);
  }
  gpu_.reject_unless_passes(Check::residual, HUGE_VAL);
  return {};
}

Refinement::Step Refinement::correct(const DeviceMatrix& z) const {
  const Index n = z.rows;
  const auto& [product, projected, gram] = spares_;
  multiply(gpu_, {.a = a_, .b = z, .c = product});
  multiply(gpu_, {.op_a = Op::adjoint, .a = z, .b = product, .c = projected});
  add_squares(gpu_, 1, z, 0, lower(gram));
  for (const DeviceMatrix& each : {projected, gram}) mirror(gpu_, Op::adjoint, lower(each));
  gpu_.copy(z, product, {.row_factors = scales_});
  const Lines weighted(gpu_, Op::adjoint, {product});
  const CpuMatrix quotients = gpu_.read(projected.diagonal()), squares = gpu_.read(gram.diagonal());

  Step step{.values = std::vector<double>(n), .clusters = {}};
  std::vector<double> scales(n);
  for (Index i = 0; i < n; ++i) {
    step.values[i] = quotients.real(0, i) / squares.real(0, i);
    Workspace::require(std::isfinite(step.values[i]));
    scales[i] = std::hypot(weighted.lengths()[i], std::sqrt(std::abs(step.values[i])));
  }
  const Index slices = std::min(n, kSlices);
  const Range of_steps{0, slices}, of_partners{slices, 2 * slices};
  const DeviceMatrix findings = gpu_.allocate(n, 2 * slices, Precision::d);
  // A sum of n terms is seldom off by half the root of n rounding errors.
  const gpu::kernels::CorrectEigenvectors kernel{.projected = projected.array(),
                                                 .gram = gram.array(),
                                                 .values = gpu_.upload(step.values).doubles(),
                                                 .scales = gpu_.upload(scales).doubles(),
                                                 .noise = limit(gpu_, n) / 20,
                                                 .steps = findings.columns(of_steps).array(),
                                                 .partners = findings.columns(of_partners).array()};
  gpu_.run({kernel, is_complex(z.precision)});
  multiply(gpu_, {.a = z, .b = projected, .c = product});
  gpu_.copy(product, z, {.kept = 1});

  const CpuMatrix found = gpu_.read(findings);
  for (Index i = 0; i < n; ++i) {
    step.size = std::max(step.size, largest_in_row(found, i, of_steps));
    const Index end = static_cast<Index>(largest_in_row(found, i, of_partners)) + 1;
    if (!step.clusters.empty() && i < step.clusters.back().end) {
      step.clusters.back().end = std::max(step.clusters.back().end, end);
    } else if (end > i + 1) {
      step.clusters.push_back({i, end});
    }
  }
  return step;
}

// One eigenproblem serves all clusters. Each is a block on its diagonal, shifted to zero and scaled to a norm of 1 so
// that its own width sets its errors, and then moved clear of the others.
void Refinement::part_clusters(const DeviceMatrix& z, const Step& step) const {
  std::vector<int> members;
  std::vector<double> shifts;
  std::vector<Range> blocks;
  for (const Range cluster : step.clusters) {
    blocks.push_back({std::ssize(members), std::ssize(members) + cluster.size()});
    for (Index i = cluster.begin; i < cluster.end; ++i) members.push_back(static_cast<int>(i));
    shifts.resize(members.size(), step.values[cluster.begin + cluster.size() / 2]);
  }
  const Index count = std::ssize(members);
  const DeviceMatrix vectors = spares_[0].columns({0, count}), product = spares_[1].columns({0, count});
  const DeviceMatrix packed = spares_[2].corner(count, count), problem = product.corner(count, count);
  gpu_.copy(z, vectors, {.col_order = gpu_.upload(members)});
  gpu_.copy(vectors, product, {.col_factors = gpu_.upload(shifts)});
  multiply(gpu_, {.beta = -1, .a = a_, .b = vectors, .c = product});
  gpu_.fill(packed, 0);
  for (const Range block : blocks) {
    multiply(gpu_, {.op_a = Op::adjoint,
                    .a = vectors.columns(block),
                    .b = product.columns(block),
                    .c = packed.block({block, block})});
  }

  const Sketch sizes(gpu_, hermitian_times(gpu_, packed, lower(packed).band, random_probes(gpu_, count)));
  std::vector<double> factors;
  std::vector<std::complex<double>> offsets;
  for (double offset = 0; const Range block : blocks) {
    double norm = std::numeric_limits<double>::min();
    for (Index i = block.begin; i < block.end; ++i) norm = std::max(norm, sizes.sum(i));
    factors.resize(block.end, 1 / norm);
    offsets.resize(block.end, offset);
    offset += 3;
  }
  const Eigenpairs rotation = find_eigenpairs(gpu_, 'L', true, [&] {
    gpu_.copy(packed, problem, {.col_factors = gpu_.upload(factors)});
    gpu_.copy(gpu_.upload(offsets), problem.diagonal(), {.kept = 1, .op = Op::transpose});
    return problem;
  });
  const DeviceMatrix parted = spares_[2].columns({0, count});
  multiply(gpu_, {.a = vectors, .b = rotation.z, .c = parted});
  for (std::size_t i = 0; i < blocks.size(); ++i) gpu_.copy(parted.columns(blocks[i]), z.columns(step.clusters[i]));
}

Eigenpairs Refinement::sorted_and_checked(const DeviceMatrix& z, std::vector<double> values) const {
  std::vector<int> order = ascending(z.cols);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(values[i], i); });
  std::ranges::sort(values);
  const DeviceMatrix sorted = spares_[0], probes = random_probes(gpu_, z.rows);
  gpu_.copy(z, sorted, {.col_order = gpu_.upload(order)});
  check_orthogonal(gpu_, sorted, probes);
  const auto value = [&](Index i) { return values[i]; };
  check_pairs(gpu_, sorted, sorted, value, probes, times(gpu_, Op::adjoint, {a_}, probes),
              std::max(-values.front(), values.back()));
  for (double& each : values) each *= unit_ * unit_;
  return {gpu_.upload(values), sorted};
}

}  // namespace gpublas::solvers
