// The eigenvalues and eigenvectors of any square matrix.
//
// cuSOLVER finds the right vectors, and the left ones come from their inverse. The right ones are always computed: the
// check of the values needs them, and the values must not depend on which vectors are asked for. Condition numbers are
// left to the host, so Netlib's test that geevx gives the same bits with and without them fails under GPUBLAS_MODE=gpu.
#include "solvers/grading.h"
#include "solvers/solvers.h"
#include "solvers/spectrum.h"

namespace gpublas::solvers {
namespace {

// LAPACK's tests of this driver stop at this order. They allow few rounding errors, and expect the same bits with left
// vectors as without. So up to here the limit is stricter, and left vectors are always computed.
constexpr Index kSmallOrder = 32;

// Each element goes through some n rotations, whose errors add up on a structured matrix. LAPACK's tests of
// the iteration allow 20 n rounding errors.
double allowed_residual(const Workspace& gpu, const Spectrum& values, Index n) {
  const auto order = static_cast<double>(n);
  if (n <= kSmallOrder) return (6 + order / 2) * epsilon(gpu);
  double radius = 0;
  for (Index i = 0; i < n; ++i) radius = std::max(radius, std::abs(values[i]));
  return std::max(limit(gpu, n), 4 * order * radius * epsilon(gpu));
}

// `image` is A^H probes for the right vectors, and A probes for the left. A has a norm of about 1.
void check_vectors(Workspace& gpu, Side side, const DeviceMatrix& vectors, const Spectrum& values,
                   const DeviceMatrix& probes, const DeviceMatrix& image) {
  const Sketch of_probes(gpu, times(gpu, Op::adjoint, {vectors}, probes));
  const Sketch of_image(gpu, times(gpu, Op::adjoint, {vectors}, image));
  const auto error = [&](Index i) {
    if (values.columns_of(i) == 2 && values[i].imag() < 0) return 0.0;
    const auto product = [&](const Sketch& sketch, int probe) {
      return values.columns_of(i) == 2 ? std::complex(sketch.real(i, probe), -sketch.real(i + 1, probe))
                                       : sketch(i, probe);
    };
    const std::complex<double> value = side == Side::left ? values[i] : std::conj(values[i]);
    double squares = 0;
    for (int probe = 0; probe < kProbes; ++probe)
      squares += std::norm(product(of_image, probe) - value * product(of_probes, probe));
    // A vector near zero would have a small residual whatever its direction, so its length is checked too.
    const double square_of_length = of_probes.squares(i) + (values.starts_pair(i) ? of_probes.squares(i + 1) : 0);
    return std::abs(square_of_length - 1) < limit(gpu, vectors.rows) ? std::sqrt(squares / kProbes) : HUGE_VAL;
  };
  const double allowed = allowed_residual(gpu, values, vectors.rows);
  gpu.reject_unless_passes(Check::residual, worst_share(vectors.cols, error, [=](Index /*i*/) { return allowed; }));
}

// A matrix with a norm of about 1, as its eigenvectors are checked against it.
struct Images {
  Images(Workspace& gpu, const DeviceMatrix& a)
      : probes(random_probes(gpu, a.rows)),
        factor(normalise(gpu, a, probes)),
        for_left(times(gpu, Op::none, {a}, probes)),
        for_right(times(gpu, Op::adjoint, {a}, probes)) {}

  DeviceMatrix probes;
  double factor;  // by which the matrix has been multiplied
  DeviceMatrix for_left, for_right;
};

DeviceMatrix powers_of_two(Workspace& gpu, const std::vector<int>& exponents, int sign) {
  std::vector<double> powers(exponents.size());
  std::ranges::transform(exponents, powers.begin(), [=](int each) { return std::ldexp(1.0, sign * each); });
  return gpu.upload(powers);
}

// a = inverse(D) a D, so that each row is about as long as its column. Rounding errors go with the norm, which that
// can make far smaller. Returns the exponents of D. All rows move at once, so each goes less than half of the way.
std::vector<int> balance(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& probes) {
  constexpr int kMostSweeps = 40;
  std::vector<int> exponents(a.rows), moves(a.rows);
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    const Sketch rows(gpu, times(gpu, Op::none, {a}, probes)), cols(gpu, times(gpu, Op::adjoint, {a}, probes));
    for (Index i = 0; i < a.rows; ++i) {
      const double ratio = rows.length(i, a.rows) / cols.length(i, a.rows);
      moves[i] = std::isnormal(ratio) ? static_cast<int>(std::lround(std::log2(ratio) / 5)) : 0;
      exponents[i] += moves[i];
    }
    if (std::ranges::count(moves, 0) == a.rows) return exponents;
    gpu.copy(a, a, {.row_factors = powers_of_two(gpu, moves, -1), .col_factors = powers_of_two(gpu, moves, 1)});
  }
  throw Declined();
}

// Balancing leaves a row somewhat longer than its column, or shorter, which does not change the scale of their value.
double span_for_values(Workspace& gpu, const DeviceMatrix& a, bool is_balanced) {
  const Lines rows(gpu, Op::none, {a}), cols(gpu, Op::adjoint, {a});
  if (!is_balanced) return span_of(rows, cols);
  std::vector<double> products(a.rows);
  std::ranges::transform(rows.lengths(), cols.lengths(), products.begin(), std::multiplies());
  return std::ranges::max(products) / std::ranges::min(products);
}

using Sum = std::complex<long double>;

Sum trace_of(Workspace& gpu, const DeviceMatrix& a) {
  const CpuMatrix diagonal = gpu.read(a.diagonal());
  Sum trace;
  for (Index i = 0; i < a.rows; ++i) trace += diagonal(0, i);
  return trace;
}

// The members are made in the order of the algorithm.
struct Balanced {
  Balanced(Workspace& gpu, const Operand& input, bool permutes, bool scales)
      : a(gpu.upload(input)),
        original(gpu, a),
        exponents(scales ? balance(gpu, a, original.probes) : std::vector<int>(a.rows)),
        is_changed(std::ranges::count(exponents, 0) < a.rows),
        images(gpu, a) {
    if (permutes) decline_isolated_values(gpu, a);
    decline_graded(span_for_values(gpu, a, scales));
    decline_dependent_vectors(gpu, a);
    const DeviceMatrix square = gpu.allocate(a.rows, a.rows);
    multiply(gpu, {.a = a, .b = a, .c = square});
    traces = {trace_of(gpu, a), trace_of(gpu, square)};
  }

  // From `a` to the caller's scale.
  void scale_back(Workspace& gpu, const DeviceMatrix& matrix) const {
    for (const double factor : {images.factor, original.factor}) gpu.copy(matrix, matrix, {.factor = 1 / factor});
    check_finite(gpu, {matrix});
  }

  DeviceMatrix a;
  Images original;
  std::vector<int> exponents;
  bool is_changed;
  Images images;
  std::array<Sum, 2> traces;  // of `a` and its square
};

// The residuals show that each value is an eigenvalue, but not that none is repeated in place of another. The traces of
// A and of its square show that.
void check_traces(Workspace& gpu, const Balanced& input, const Spectrum& values) {
  const Index n = input.a.rows;
  std::array<Sum, 2> errors = input.traces;
  double magnitudes = 0;
  for (Index i = 0; i < n; ++i) {
    magnitudes += std::abs(values[i]);
    errors[0] -= values[i];
    errors[1] -= values[i] * values[i];
  }
  // All values may err in one direction. The norm is up to 2, and squaring doubles an error.
  const double allowed = limit(gpu, n) * (std::sqrt(static_cast<double>(n)) + magnitudes);
  gpu.reject_unless_passes(Check::invariants, worst_share(
                                                  2, [&](Index i) { return static_cast<double>(std::abs(errors[i])); },
                                                  [&](Index i) { return allowed * (i == 0 ? 1 : 4); }));
}

// Makes `pairs` those of the caller's matrix, and returns its left vectors if they are wanted.
DeviceMatrix complete(Workspace& gpu, const Balanced& input, const RightEigenpairs& pairs, bool wants_left) {
  const DeviceMatrix &right = pairs.vectors, &probes = input.images.probes;
  check_vectors(gpu, Side::right, right, pairs.values, probes, input.images.for_right);
  check_traces(gpu, input, pairs.values);
  DeviceMatrix left;
  const bool finds_left = wants_left || right.rows <= kSmallOrder;
  if (finds_left) {
    left = pairs.left_vectors(gpu, input.a);
    check_vectors(gpu, Side::left, left, pairs.values, probes, input.images.for_left);
  }
  if (input.is_changed) {
    const Spectrum values(gpu.read(gpu.copy_of(pairs.stored, {.factor = 1 / input.images.factor})), right.rows);
    for (const Side side : {Side::left, Side::right}) {
      const bool is_left = side == Side::left;
      if (is_left && !finds_left) continue;
      const DeviceMatrix& vectors = is_left ? left : right;
      gpu.copy(vectors, vectors, {.row_factors = powers_of_two(gpu, input.exponents, is_left ? -1 : 1)});
      pairs.normalise(gpu, vectors);
      check_vectors(gpu, side, vectors, values, probes, is_left ? input.original.for_left : input.original.for_right);
    }
  }
  input.scale_back(gpu, pairs.stored);
  // An imaginary part that underflows would turn a conjugate pair into two real vectors.
  const Spectrum final_values(gpu.read(pairs.stored), right.rows);
  for (Index i = 0; i < right.rows; ++i)
    Workspace::require(pairs.values.columns_of(i) == 1 || is_normal(gpu, final_values[i].imag()));
  return left;
}

}  // namespace

void geev(Workspace& gpu, const lapack::Geev& call) {
  const Balanced input(gpu, call.a, true, true);
  const RightEigenpairs pairs(gpu, input.a);
  const DeviceMatrix left = complete(gpu, input, pairs, call.vl.is_written());
  gpu.commit({{pairs.w(), call.w}, {pairs.wi(), call.wi}, {left, call.vl}, {pairs.vectors, call.vr}});
}

void geevx(Workspace& gpu, const lapack::Geevx& call) {
  const Balanced input(gpu, call.a, call.balanc == 'P' || call.balanc == 'B', call.balanc == 'S' || call.balanc == 'B');
  const DeviceMatrix norm = gpu.upload(std::array{norm_of(gpu, '1', {input.a})});
  const RightEigenpairs pairs(gpu, input.a);
  const DeviceMatrix t = call.a.is_written() ? schur_form(gpu, input.a, pairs).t : input.a;
  const DeviceMatrix left = complete(gpu, input, pairs, call.vl.is_written());
  for (const DeviceMatrix& each : {t, norm}) input.scale_back(gpu, each);
  gpu.commit({{t, call.a},
              {pairs.w(), call.w},
              {pairs.wi(), call.wi},
              {left, call.vl},
              {pairs.vectors, call.vr},
              {gpu.upload(std::array{1}), call.ilo},
              {gpu.upload(std::array{static_cast<int>(call.n)}), call.ihi},
              {powers_of_two(gpu, input.exponents, 1), call.scale},
              {norm, call.abnrm}});
}

}  // namespace gpublas::solvers
