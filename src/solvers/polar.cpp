// Halley's iteration with weights (Nakatsukasa, Bai and Gygi, 2010): X = X (a I + b X^H X) inverse(I + c X^H X) keeps
// the singular vectors, and drives the values from [least, 1] towards 1. The best weights for a tiny `least` would need
// a QR factorisation to be stable. Milder ones need only Cholesky's, and more of those steps take a GPU less time.
#include "solvers/polar.h"

#include "core/solver_arguments.h"
#include "solvers/checks.h"
#include "solvers/products.h"

namespace gpublas::solvers {
namespace {

struct Weights {
  explicit Weights(double least) {
    // This keeps c under 100. A step loses up to c rounding errors, and multiplies small values by 18.
    constexpr double kMildest = 0.05;
    const double square = std::pow(std::max(least, kMildest), 2);
    const double cubic = std::cbrt(4 * (1 - square) / (square * square)), root = std::sqrt(1 + cubic);
    a = root + std::sqrt(2 - cubic + 2 * (2 - square) / (square * root));
    b = (a - 1) * (a - 1) / 4;
    c = a + b - 1;
  }

  [[nodiscard]] double applied_to(double value) const {
    return value * (a + b * value * value) / (1 + c * value * value);
  }

  double a, b, c;
};

// Both the 1-norm and the Frobenius norm are at least the largest eigenvalue.
double bound_on_eigenvalues(Workspace& gpu, const Factor& gram) {
  const Sketch sketch(gpu, hermitian_times(gpu, gram.matrix, gram.band, random_probes(gpu, gram.matrix.rows)));
  return std::min(sketch.largest_sum(), sketch.frobenius_norm());
}

// Very likely below the least singular value of X; or 0 if X^H X, which this destroys, is too near singular to tell.
double estimate_least(Workspace& gpu, const Factor& gram) {
  const Index n = gram.matrix.rows;
  gpu.require_success();
  gpu.run(lapack::potrf('L', n, gram.matrix));
  const DeviceMatrix probes = random_probes(gpu, n), solved = gpu.allocate(n, kProbes);
  gpu.copy(probes, solved);
  // A step of inverse iteration, so that a probe's chance angle with the least vector counts only by its root.
  divide(gpu, Side::left, Op::none, gram, solved);
  divide(gpu, Side::left, Op::adjoint, gram, solved);
  const Sketch sketch(gpu, times(gpu, Op::adjoint, {solved}, probes));
  constexpr double kMargin = 6;
  const double least = 1 / (kMargin * std::sqrt(sketch.frobenius_norm() / std::sqrt(kProbes)));
  return gpu.have_steps_succeeded() && least * least > epsilon(gpu) ? least : 0;
}

}  // namespace

DeviceMatrix polar_factor(Workspace& gpu, const DeviceMatrix& a, double span, const DeviceMatrix& spare,
                          const DeviceMatrix& other_spare) {
  const Factor gram = lower(spare);
  add_squares(gpu, 1, a, 0, gram);
  const double bound = bound_on_eigenvalues(gpu, gram);
  Workspace::require(std::isnormal(bound));
  const DeviceMatrix x = gpu.copy_of(a, {.factor = std::ldexp(1.0, -std::ilogb(std::sqrt(bound)) - 1)});

  double least = epsilon(gpu) / 16 / span;
  for (int step = 0; 1 - least > 4 * epsilon(gpu); ++step) {
    if (step % 4 == 0 && least < 1e-3) {
      add_squares(gpu, 1, x, 0, gram);
      least = std::max(least, estimate_least(gpu, gram));
    }
    const Weights weights(least);
    set_to_identity(gpu, spare);
    add_squares(gpu, weights.c, x, 1, gram);
    gpu.run(lapack::potrf('L', a.rows, spare));
    gpu.copy(x, other_spare);
    divide(gpu, Side::right, Op::adjoint, gram, other_spare);
    divide(gpu, Side::right, Op::none, gram, other_spare);
    gpu.copy(other_spare, x, {.factor = weights.a - weights.b / weights.c, .kept = weights.b / weights.c});
    least = weights.applied_to(least);
  }
  gpu.require_success();
  return x;
}

}  // namespace gpublas::solvers
