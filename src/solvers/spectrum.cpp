#include "solvers/spectrum.h"

#include "core/extra_memory.h"
#include "core/solver_arguments.h"
#include "solvers/checked_steps.h"
#include "solvers/products.h"

namespace gpublas::solvers {
namespace {

Spectrum find_values(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& stored, const DeviceMatrix& vectors) {
  const Index n = a.rows;
  // cuSOLVER does a part of this on the CPU, in a workspace of about twice the matrix.
  ExtraMemory::require_room(2 * a.bytes());
  gpu.run(lapack::geev('N', 'V', n, a, stored, stored.rows_in({n, stored.rows}), vectors, vectors));
  gpu.require_success();
  check_finite(gpu, {stored});
  return {gpu.read(stored), n};
}

// Whether some block that reaches from beside the diagonal to a corner is far sparser than the whole. Within its
// triangle, its sum is the difference of those of the first k columns and the first k rows.
bool has_empty_corner(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& probes) {
  constexpr double kShareOfMean = 0.125;
  const Index n = a.rows;
  double total = 0, least_mean = HUGE_VAL;
  for (const Band triangle : {Band{.lowest = 1}, Band{.highest = -1}}) {
    const Sketch rows(gpu, times(gpu, Op::none, {a, triangle}, probes));
    const Sketch cols(gpu, times(gpu, Op::adjoint, {a, triangle}, probes));
    double corner = 0;
    for (Index k = 1; k < n; ++k) {
      corner += cols.sum(k - 1) - rows.sum(k - 1);
      total += rows.sum(k - 1) + cols.sum(k - 1);
      least_mean = std::min(least_mean, std::abs(corner) / static_cast<double>(k * (n - k)));
    }
  }
  // Nearly every element has been counted twice.
  return least_mean < kShareOfMean * total / static_cast<double>(2 * n * n);
}

bool commutes_with_adjoint(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& probes) {
  const Sketch one_way(gpu, times(gpu, Op::none, {a}, times(gpu, Op::adjoint, {a}, probes)));
  const Sketch other_way(gpu, times(gpu, Op::adjoint, {a}, times(gpu, Op::none, {a}, probes)));
  const double allowed = limit(gpu, a.rows) * one_way.largest_product();
  return worst_share(
             a.rows, [&](Index line) { return distance(one_way, other_way, line); },
             [=](Index /*line*/) { return allowed; }) <= 1;
}

}  // namespace

bool Spectrum::has_its_pairs() const {
  for (Index i = 0; i < n_; i += columns_of(i)) {
    const bool is_paired = i + 1 < n_ && starts_pair(i) && (*this)[i + 1] == std::conj((*this)[i]);
    if (columns_of(i) == 2 && !is_paired) return false;
  }
  return true;
}

RightEigenpairs::RightEigenpairs(Workspace& gpu, const DeviceMatrix& a)
    : stored(gpu.allocate(is_complex(a.precision) ? a.rows : 2 * a.rows, 1)),
      vectors(gpu.allocate(a.rows, a.rows)),
      values(find_values(gpu, gpu.copy_of(a), stored, vectors)) {
  gpu.reject_unless_passes(Check::order, values.has_its_pairs() ? 0 : HUGE_VAL);
  normalise(gpu, vectors);
}

void RightEigenpairs::normalise(Workspace& gpu, const DeviceMatrix& any) const {
  gpu.run({gpu::kernels::NormaliseEigenvectors{any.array(), wi().array()}, is_complex(any.precision)});
}

// The inverse gives each left vector the errors of the most sensitive. A Newton step removes those.
DeviceMatrix RightEigenpairs::left_vectors(Workspace& gpu, const DeviceMatrix& a) const {
  const Index n = a.rows;
  const DeviceMatrix left = inverse_adjoint(gpu, vectors);
  const DeviceMatrix spare = gpu.zeros(n, n, a.precision), residuals = gpu.allocate(n, n),
                     corrections = gpu.allocate(n, n);
  gpu.copy(w(), spare.diagonal(), {.op = Op::transpose});
  if (!is_complex(a.precision) && n > 1) {
    std::vector<double> couplings(n - 1);
    for (Index i = 0; i + 1 < n; ++i) couplings[i] = values.starts_pair(i) ? values[i].imag() : 0;
    const DeviceMatrix column = gpu.upload(couplings);
    gpu.copy(column, spare.columns({1, n}).diagonal(), {.op = Op::transpose});
    gpu.copy(column, spare.rows_in({1, n}).diagonal(), {.factor = -1, .op = Op::transpose});
  }
  multiply(gpu, {.op_b = Op::adjoint, .a = left, .b = spare, .c = residuals});
  multiply(gpu, {.beta = -1, .op_a = Op::adjoint, .a = a, .b = left, .c = residuals});
  multiply(gpu, {.op_a = Op::adjoint, .a = vectors, .b = residuals, .c = spare});
  gpu.run({gpu::kernels::CorrectLeftVectors{spare.array(), w().array(), wi().array(), corrections.array()},
           is_complex(a.precision)});
  multiply(gpu, {.a = left, .b = corrections, .c = spare});
  gpu.copy(spare, left, {.kept = 1});
  normalise(gpu, left);
  return left;
}

void decline_dependent_vectors(Workspace& gpu, const DeviceMatrix& a) {
  const DeviceMatrix probes = random_probes(gpu, a.rows);
  Workspace::require(!has_empty_corner(gpu, a, probes) || commutes_with_adjoint(gpu, a, probes));
}

void decline_isolated_values(Workspace& gpu, const DeviceMatrix& a) {
  const DeviceMatrix probes = random_probes(gpu, a.rows);
  for (const Op op : {Op::none, Op::adjoint}) {
    const Sketch lines(gpu, times(gpu, op, {.matrix = a, .diagonal = Diagonal::zero}, probes));
    for (Index line = 0; line < a.rows; ++line) Workspace::require(lines.sum(line) != 0 || a.rows == 1);
  }
}

}  // namespace gpublas::solvers
