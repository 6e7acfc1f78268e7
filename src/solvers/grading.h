// Whether the scale of a matrix's rows and columns matters.
//
// A stable method is right to a rounding error of the largest element. But the host often keeps the errors in each row
// and column as small as that line is. Where A = diag(r) B diag(c), and B's lines are all alike, it can thus be better
// by the *span* of A: the largest product of an r and a c, over the least. A matrix with a wide span is *graded*.
#pragma once

#include <vector>

#include "solvers/checks.h"

namespace gpublas::solvers {

// Up to this span, the host's own rounding errors hide what it gains.
inline constexpr double kHarmlessSpan = 16;

// For a solver that has a method for graded problems. One in single precision starts again in double, and a span too
// wide to be worth the GPU's time is declined.
bool is_graded(const Workspace& gpu, double span);
// For one that has none.
inline void decline_graded(double span) { Workspace::require(span <= kHarmlessSpan); }

// The lengths of the rows of op(a). Declines what is not finite.
class Lines {
 public:
  Lines(Workspace& gpu, Op op, const Factor& a);
  Lines(const Sketch& sketch, Index terms);

  [[nodiscard]] const std::vector<double>& lengths() const { return lengths_; }
  [[nodiscard]] double longest() const { return std::ranges::max(lengths_); }
  [[nodiscard]] Index count_of_zeros() const { return std::ranges::count(lengths_, 0); }
  // Zeros have no scale, and are left out.
  [[nodiscard]] double span() const;
  [[nodiscard]] std::vector<int> longest_first() const;
  // The most by which one of the first `count` lines is shorter than a later one.
  [[nodiscard]] double disorder(Index count) const;
  // False if some line has more than two elements that are not small.
  [[nodiscard]] bool are_sparse() const { return are_sparse_; }

 private:
  void add(double sum, double squares, Index terms);

  std::vector<double> lengths_;
  bool are_sparse_ = true;
};

// Of any matrix, with the lengths of its lines for r and c.
inline double span_of(const Lines& rows, const Lines& cols) { return rows.span() * cols.span(); }

inline bool is_zero(Workspace& gpu, const Factor& a) { return Lines(gpu, Op::adjoint, a).longest() == 0; }

// What an SVD needs to know of its matrix. It asks is_graded().
struct Grading {
  Grading(Workspace& gpu, const DeviceMatrix& a);

  Lines rows, cols;
  Index most_rank;  // that its lines of zeros leave it
  double span;      // 1 unless it is graded
};

// Of a graded Hermitian matrix, the r and c, which are the same: no element is larger than the product of its two.
// Empty if it is not graded. `a` holds a triangle, and `lines` are the whole matrix's.
std::vector<double> hermitian_scales(Workspace& gpu, const Factor& a, Lines lines);

}  // namespace gpublas::solvers
