// A = P L U, and solving and inverting with it.
#include "solvers/lu_panels.h"
#include "solvers/solvers.h"
#include "solvers/stages.h"

namespace gpublas::solvers {
namespace {

// Whether these are interchanges such as getrf makes. Others could lead the device outside the matrix.
bool are_in_order(const std::vector<int>& pivots, Index rows) {
  for (Index row = 0; row < std::ssize(pivots); ++row) {
    if (pivots[row] <= row || pivots[row] > rows) return false;
  }
  return true;
}

// The row of x for each row of P x, or of P^T x.
DeviceMatrix order_of(Workspace& gpu, const std::vector<int>& pivots, Index rows, bool transposed) {
  std::vector<int> order = ascending(rows);
  for (Index step = 0; step < std::ssize(pivots); ++step) {
    const Index row = transposed ? step : std::ssize(pivots) - 1 - step;
    std::swap(order[row], order[pivots[row] - 1]);
  }
  return gpu.upload(order);
}

DeviceMatrix permuted(Workspace& gpu, const std::vector<int>& pivots, const DeviceMatrix& x, bool transposed) {
  return gpu.copy_of(x, {.row_order = order_of(gpu, pivots, x.rows, transposed)});
}

std::vector<int> read_pivots(Workspace& gpu, const DeviceMatrix& pivots, Index rows) {
  gpu.require_success();
  std::vector<int> values = gpu.read_integers(pivots);
  const auto is_guard = [&](int row) { return row > rows && row <= rows + LuPanels::width(gpu); };
  Workspace::require(std::ranges::none_of(values, is_guard));
  gpu.reject_unless_passes(Check::order, are_in_order(values, rows) ? 0 : HUGE_VAL);
  return values;
}

// inverse(L U)^H. This order of the solves makes X L U - I small for the inverse X, which is the residual that LAPACK's
// getri keeps small.
DeviceMatrix inverse_adjoint_of_factors(Workspace& gpu, const DeviceMatrix& lu) {
  const DeviceMatrix result = identity(gpu, lu.rows);
  solve_triangular(gpu, Op::adjoint, upper(lu), result);
  solve_triangular(gpu, Op::adjoint, unit_lower(lu), result);
  return result;
}

// (P L U)^H probes.
DeviceMatrix adjoint_times(Workspace& gpu, const DeviceMatrix& lu, const std::vector<int>& pivots,
                           const DeviceMatrix& probes) {
  const DeviceMatrix of_lower = times(gpu, Op::adjoint, unit_lower(lu), permuted(gpu, pivots, probes, true));
  return times(gpu, Op::adjoint, upper(lu), of_lower);
}

struct LuFactors {
  DeviceMatrix a, pivots;
  // For the check of a solution.
  DeviceMatrix probes, image;
  double size;
};

LuFactors factorise(Workspace& gpu, const Operand& matrix, const Operand& ipiv) {
  const Stages stages(gpu, matrix, LuPanels::width(gpu));
  const DeviceMatrix a = stages.a, probes = stages.probes, image = stages.image, pivots = gpu.allocate_for(ipiv);
  const LuPanels panels(gpu, a, pivots);
  stages.upload(gpu, matrix, [&] { panels.begin(stages.first); });
  panels.catch_up(stages.first);
  panels.advance(stages.middle);
  if (stages.last.size() > 0) gpu.deliver_all_but({a, matrix}, {{stages.last.begin, a.rows}, {0, a.cols}});
  panels.advance(stages.last);

  const DeviceMatrix terms = pivot_terms(gpu, a), diagonal_row = gpu.gathered(a.diagonal());
  const bool was_sketched_last = stages.middle.size() == 0 && stages.first.end < a.cols;
  const Sketch input(gpu, image, was_sketched_last ? Made::lately : Made::before_last_step);
  const double size = input.largest_sum();
  Workspace::require(input.is_moderate(gpu.precision()) && size < LuPanels::kCeiling);
  const std::vector<int> rows = read_pivots(gpu, pivots, a.rows);
  check_equal(gpu, Check::residual, Sketch(gpu, adjoint_times(gpu, a, rows, probes)), input,
              limit(gpu, pivots.rows) * size);
  const CpuMatrix subtracted = gpu.read(terms), diagonal = gpu.read(diagonal_row);
  decline_pivots_of_noise(
      gpu, pivots.rows, [&](Index i) { return magnitude(diagonal(0, i)); },
      [&](Index i) { return subtracted.real(i); });
  return {a, pivots, probes, image, size};
}

}  // namespace

DeviceMatrix inverse_adjoint(Workspace& gpu, const DeviceMatrix& a) {
  const DeviceMatrix lu = gpu.copy_of(a), pivots = gpu.allocate_integers(a.rows);
  LuPanels(gpu, lu, pivots).advance({0, a.rows});
  const DeviceMatrix order = order_of(gpu, read_pivots(gpu, pivots, a.rows), a.rows, false);
  gpu.copy(inverse_adjoint_of_factors(gpu, lu), lu, {.row_order = order});
  return lu;
}

void getrf(Workspace& gpu, const lapack::Getrf& call) {
  const LuFactors lu = factorise(gpu, call.a, call.ipiv);
  gpu.commit({{lu.a, call.a}, {lu.pivots, call.ipiv}});
}

void gesv(Workspace& gpu, const lapack::Gesv& call) {
  const DeviceMatrix b = gpu.upload_meanwhile(call.b);
  const LuFactors lu = factorise(gpu, call.a, call.ipiv);
  if (call.nrhs > 0) {
    const SolutionCheck check(gpu, b, lu.probes);
    gpu.run(lapack::getrs('N', call.n, call.nrhs, lu.a, lu.pivots, b));
    check.run(b, lu.image, lu.size);
  }
  gpu.commit({{lu.a, call.a}, {lu.pivots, call.ipiv}, {b, call.b}});
}

void getri(Workspace& gpu, const lapack::Getri& call) {
  const std::vector<int> pivots = integers_of(call.ipiv);
  Workspace::require(are_in_order(pivots, call.n));
  const DeviceMatrix a = gpu.upload(call.a), order = order_of(gpu, pivots, call.n, false);
  gpu.copy(inverse_adjoint_of_factors(gpu, a), a, {.op = Op::adjoint, .col_order = order});
  gpu.commit({{a, call.a}});
}

void getrs(Workspace& gpu, const lapack::Getrs& call) {
  const std::vector<int> pivots = integers_of(call.ipiv);
  Workspace::require(are_in_order(pivots, call.n));
  const DeviceMatrix a = gpu.upload(call.a);
  const DeviceMatrix b = gpu.upload(call.b);

  const DeviceMatrix probes = random_probes(gpu, call.n);
  DeviceMatrix image, of_upper;
  if (call.trans == 'N') {
    image = of_upper = adjoint_times(gpu, a, pivots, probes);
  } else {
    const Op op = call.trans == 'T' ? Op::conjugate : Op::none;
    of_upper = times(gpu, op, upper(a), probes);
    image = permuted(gpu, pivots, times(gpu, op, unit_lower(a), of_upper), false);
  }
  const SolutionCheck check(gpu, b, probes);
  gpu.run(lapack::getrs(call.trans, call.n, call.nrhs, a, gpu.upload(pivots), b));

  // The errors of a solve grow with U, which may be much larger than A.
  const Sketch of_a(gpu, image, Made::before_last_step), of_u(gpu, of_upper, Made::before_last_step);
  check.run(b, image, of_a.largest_product() + of_u.largest_sum());
  gpu.commit({{b, call.b}});
}

}  // namespace gpublas::solvers
