// Schur's form, which cuSOLVER does not give. With A V = V W and V = Q R, Q^H A Q is the triangle R W inverse(R).
#include "solvers/grading.h"
#include "solvers/solvers.h"
#include "solvers/spectrum.h"

namespace gpublas::solvers {
namespace {

DeviceMatrix above_diagonal(const DeviceMatrix& a) { return a.columns({1, a.cols}).diagonal(); }
DeviceMatrix below_diagonal(const DeviceMatrix& a) { return a.rows_in({1, a.rows}).diagonal(); }

// A conjugate pair's block gets equal diagonal elements from the left singular vectors of its block of R.
void rotate_pairs(Workspace& gpu, const Spectrum& values, const DeviceMatrix& r, const DeviceMatrix& q) {
  const CpuMatrix diagonal = gpu.read(r.diagonal()), above = gpu.read(above_diagonal(r));
  std::vector<int> partners = ascending(q.cols);
  std::vector<double> cosines(q.cols, 1), sines(q.cols, 0);
  for (Index i = 0; i < q.cols; ++i) {
    if (!values.starts_pair(i)) continue;
    const double first = diagonal.real(0, i), corner = above.real(0, i), second = diagonal.real(0, i + 1);
    const double angle = std::atan2(2 * corner * second, first * first + corner * corner - second * second) / 2;
    std::swap(partners[i], partners[i + 1]);
    cosines[i] = cosines[i + 1] = std::cos(angle);
    sines[i] = std::sin(angle);
    sines[i + 1] = -sines[i];
  }
  gpu.copy(q, r, {.col_order = gpu.upload(partners), .col_factors = gpu.upload(sines)});
  gpu.copy(q, r, {.kept = 1, .col_factors = gpu.upload(cosines)});
  gpu.copy(r, q);
}

// Makes exact what has held but for rounding errors.
void settle_blocks(Workspace& gpu, const Spectrum& values, const DeviceMatrix& t) {
  const CpuMatrix diagonal = gpu.read(t.diagonal());
  const CpuMatrix above = gpu.read(above_diagonal(t)), below = gpu.read(below_diagonal(t));
  std::vector<double> new_diagonal(t.rows), new_below(t.rows);
  for (Index i = 0; i < t.rows; i += values.columns_of(i)) {
    const Index last = i + values.columns_of(i) - 1;
    new_diagonal[i] = new_diagonal[last] = (diagonal.real(0, i) + diagonal.real(0, last)) / 2;
    // Rounding errors can part a repeated value into a pair, and leave its block with real values. Then it is a
    // triangle.
    if (last > i && below.real(0, i) * above.real(0, i) < 0) new_below[i] = below.real(0, i);
  }
  gpu.copy(gpu.upload(new_diagonal), t.diagonal(), {.op = Op::transpose});
  gpu.copy(gpu.upload(new_below), below_diagonal(t), {.op = Op::transpose});
}

// Of a real T's eigenvalues.
std::vector<double> imaginary_parts(Workspace& gpu, const DeviceMatrix& t) {
  std::vector<double> parts(t.rows);
  if (t.rows == 1 || is_complex(t.precision)) return parts;
  const CpuMatrix above = gpu.read(above_diagonal(t)), below = gpu.read(below_diagonal(t));
  for (Index i = 0; i + 1 < t.rows; ++i) {
    if (below.real(0, i) == 0) continue;
    parts[i] = std::sqrt(std::abs(above.real(0, i))) * std::sqrt(std::abs(below.real(0, i)));
    parts[i + 1] = -parts[i];
    Workspace::require(is_normal(gpu, above.real(0, i)) && is_normal(gpu, below.real(0, i)));
  }
  return parts;
}

void commit_schur_form(Workspace& gpu, const auto& call) {
  const DeviceMatrix a = gpu.upload(call.a);
  const double factor = normalise(gpu, a, random_probes(gpu, call.n));
  decline_isolated_values(gpu, a);
  decline_graded(span_of({gpu, Op::none, {a}}, {gpu, Op::adjoint, {a}}));
  decline_dependent_vectors(gpu, a);
  const auto [t, q] = schur_form(gpu, a, RightEigenpairs(gpu, a));
  gpu.copy(t, t, {.factor = 1 / factor});
  check_finite(gpu, {t});
  gpu.commit({{t, call.a},
              {gpu.upload(std::array{0}), call.sdim},
              {gpu.copy_of(t.diagonal(), {.op = Op::transpose}), call.w},
              {gpu.upload(imaginary_parts(gpu, t)), call.wi},
              {q, call.vs}});
}

}  // namespace

Schur schur_form(Workspace& gpu, const DeviceMatrix& a, const RightEigenpairs& pairs) {
  const Index n = a.rows;
  const bool has_blocks = !is_complex(a.precision) && n > 1;
  const DeviceMatrix spare = gpu.copy_of(pairs.vectors), q = identity(gpu, n), t = gpu.allocate(n, n);
  factorise_qr(gpu, spare, gpu.allocate(n, 1)).apply_to_triangle(q);
  if (has_blocks) rotate_pairs(gpu, pairs.values, spare, q);
  multiply(gpu, {.a = a, .b = q, .c = spare});
  multiply(gpu, {.op_a = Op::adjoint, .a = q, .b = spare, .c = t});
  if (has_blocks) settle_blocks(gpu, pairs.values, t);
  gpu.copy({}, t, {.band = {.lowest = has_blocks ? 2 : 1}, .factor = 0});

  const DeviceMatrix probes = random_probes(gpu, n);
  check_orthogonal(gpu, q, probes);
  const DeviceMatrix product =
      times(gpu, Op::none, {q}, times(gpu, Op::adjoint, {t}, times(gpu, Op::adjoint, {q}, probes)));
  const Sketch input(gpu, times(gpu, Op::adjoint, {a}, probes));
  check_equal(gpu, Check::residual, gpu.read(product), input, limit(gpu, n) * input.largest_sum());
  return {t, q};
}

void gees(Workspace& gpu, const lapack::Gees& call) { commit_schur_form(gpu, call); }
void geesx(Workspace& gpu, const lapack::Geesx& call) { commit_schur_form(gpu, call); }

}  // namespace gpublas::solvers
