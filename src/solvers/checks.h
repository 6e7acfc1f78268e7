// What solvers check their results with. A claim that two products of matrices are equal is tried on a few random
// vectors, the probes (Freivalds's method), which takes O(n^2) on the device and O(n) on the CPU. A sketch is a
// matrix's product with the probes, together with the norms of its lines, which are its rows or columns. The sums are
// in double precision, and a result that is not finite passes no check.
#pragma once

#include <cmath>
#include <functional>

#include "solvers/workspace.h"

namespace gpublas::solvers {

using gpu::kernels::kProbes;

DeviceMatrix random_probes(Workspace& gpu, Index rows);
// The sketch of op(a): its product with the probes, and two more columns with the sum of magnitudes and of squares in
// each row. The result can serve as the probes of another product.
DeviceMatrix times(Workspace& gpu, Op op, const Factor& a, const DeviceMatrix& probes);
// The same into `product`, or added to it.
void add_sketch(Workspace& gpu, Op op, const Factor& a, const DeviceMatrix& probes, const DeviceMatrix& product,
                bool adds);
// The sketch of the Hermitian matrix of which `a` holds this triangle.
DeviceMatrix hermitian_times(Workspace& gpu, const DeviceMatrix& a, Band triangle, const DeviceMatrix& probes);
// For each pivot of an LU factorisation: the magnitude of what was subtracted to leave it.
DeviceMatrix pivot_terms(Workspace& gpu, const DeviceMatrix& factors);

bool is_finite(Workspace& gpu, const Factor& a);

// The 2-norm of a line with this many terms. Its sum of squares may have overflowed or underflowed, so the result is
// clamped to the bounds that its 1-norm gives.
inline double length_of(double sum, double squares, Index terms) {
  return std::min(std::max(std::sqrt(squares), sum / std::sqrt(static_cast<double>(terms))), sum);
}

// A sketch that has been downloaded. A line is a row of op(a).
class Sketch : public CpuMatrix {
 public:
  Sketch(Workspace& gpu, const DeviceMatrix& product, Made made = Made::lately) : CpuMatrix(gpu.read(product, made)) {}

  // The 1-norm of a line.
  [[nodiscard]] double sum(Index line) const { return real(line, gpu::kernels::kSumColumn); }
  [[nodiscard]] double squares(Index line) const { return real(line, gpu::kernels::kSquaresColumn); }
  [[nodiscard]] double length(Index line, Index terms) const { return length_of(sum(line), squares(line), terms); }
  // With Op::adjoint, the matrix's 1-norm. Like the next, it is NaN if anything is not finite.
  [[nodiscard]] double largest_sum() const;
  [[nodiscard]] double largest_product() const;
  [[nodiscard]] double frobenius_norm() const;
  // Whether every line is zero or of a moderate size.
  [[nodiscard]] bool is_moderate(Precision precision) const;
};

// The sketch of a step's input, which is read while the step runs. Declines unless all its lines are moderate.
Sketch moderate_input(Workspace& gpu, const DeviceMatrix& product);

// Scales `a` by a power of two, to a 1-norm from 1 to 2, and returns the factor. Declines what is zero or not finite.
double normalise(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& probes);

// Whether a norm is zero, or so far inside the range that squares neither overflow nor underflow. LAPACK rescales other
// matrices, and cuSOLVER does not always.
bool is_moderate(double size, Precision precision);

// Whether the number is neither zero nor subnormal after rounding to the caller's precision. It is needed where an
// underflow would change a result's meaning, as by making a pivot zero.
bool is_normal(const Workspace& gpu, double number);

// The machine epsilon of the caller's precision, also during a second try in double.
double epsilon(const Workspace& gpu);

// Two computed numbers within this relative distance may compare the other way on the host.
inline double noise(const Workspace& gpu) { return 8 * epsilon(gpu); }

// The error allowed in a product with the probes, for factors of norm 1 and order n. A result within it passes LAPACK's
// tests, which allow 30 n eps in the 1-norm: the probes show a column's 2-norm, which is at least its 1-norm over
// sqrt(n).
double limit(const Workspace& gpu, Index n);

// The largest error(i) / allowed(i). NaN if any of them is not finite.
double worst_share(Index count, auto error, auto allowed) {
  double worst = 0;
  for (Index i = 0; i < count; ++i) {
    const double own = error(i), most = std::abs(allowed(i));
    if (!std::isfinite(own) || !std::isfinite(most)) return NAN;
    if (own > worst * most) worst = own / most;
  }
  return worst;
}

// How far x is from factor y in one line, for the probe that shows the most.
inline double distance(const CpuMatrix& x, const CpuMatrix& y, Index line, double factor = 1) {
  double largest = 0, total = 0;
  for (int probe = 0; probe < kProbes; ++probe) {
    double own = std::abs(x.real(line, probe) - factor * y.real(line, probe));
    if (x.is_complex()) own += std::abs(x.imag(line, probe) - factor * y.imag(line, probe));
    total += own;
    largest = std::max(largest, own);
  }
  return std::isnan(total) ? total : largest;
}

// Rejects the attempt unless x and y agree within `allowed`.
void check_equal(Workspace& gpu, Check check, const CpuMatrix& x, const CpuMatrix& y, double allowed);

// Rejects the attempt unless Q Q^H probes = probes, for a square Q.
void check_orthogonal(Workspace& gpu, const DeviceMatrix& q, const DeviceMatrix& probes);
// Rejects the attempt unless A v = value(i) u for the i-th columns of `u` and `v`. `image` is A^H probes, and `size` is
// the 2-norm of A.
void check_pairs(Workspace& gpu, const DeviceMatrix& u, const DeviceMatrix& v,
                 const std::function<double(Index)>& value, const DeviceMatrix& probes, const DeviceMatrix& image,
                 double size);
void check_finite(Workspace& gpu, const Factor& a);

// The check of op(A) X = B, in each column.
class SolutionCheck {
 public:
  // Construct it before X replaces B. `made` is before_last_step if a cuSOLVER step does the solve, so that the sketch
  // of B can be read while that runs.
  SolutionCheck(Workspace& gpu, const DeviceMatrix& b, const DeviceMatrix& probes, Made made = Made::before_last_step);
  // `image` is op(A)^H probes, and `size` about A's norm. Declines right-hand sides that were not finite.
  void run(const DeviceMatrix& x, const DeviceMatrix& image, double size) const;

 private:
  Workspace& gpu_;
  Made made_;
  DeviceMatrix product_of_b_;
};

// Declines a factorisation in which a pivot is within the rounding error of what was subtracted to leave it. Rounding
// then decides whether the matrix counts as singular or definite, and a program must get the verdict that it gets
// without us.
void decline_pivots_of_noise(Workspace& gpu, Index count, auto pivot, auto subtracted) {
  const double share = worst_share(
      count, [&](Index i) { return noise(gpu) * subtracted(i); }, pivot);
  Workspace::require(gpu.passes(Check::pivots, share));
}

}  // namespace gpublas::solvers
