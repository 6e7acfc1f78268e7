// One BLAS call, column-major and with 64-bit sizes, whichever interface it came through.
#pragma once

#include <array>
#include <cstdint>

#include "core/matrix.h"
#include "core/precision.h"

namespace gpublas {

enum class Routine : std::uint8_t {
  gemm,   // c = alpha op_a(a) op_b(b) + beta c
  axpy,   // c = alpha a + c
  dot,    // c = sum of a[i] b[i]
  nrm2,   // c = Euclidean norm of a
  iamax,  // c = position, from 1 and as an Index, of the first largest magnitude in a
};
inline constexpr std::size_t kRoutines = 5;

enum class Op : std::uint8_t { none, transpose, adjoint, conjugate };

constexpr bool transposes(Op op) { return op == Op::transpose || op == Op::adjoint; }
constexpr bool conjugates(Op op) { return op == Op::adjoint || op == Op::conjugate; }

// Reads `a` and `b` and writes `c`, each with the shape in which it is stored. Executors receive only valid calls
// that have arithmetic to do.
struct Call {
  Routine routine{};
  Precision precision{};
  Op op_a = Op::none;
  Op op_b = Op::none;
  Scalar alpha{};
  Scalar beta{};
  Matrix a{};
  Matrix b{};
  Matrix c{};

  // How many terms are summed into each element of `c`.
  [[nodiscard]] Index depth() const {
    if (routine == Routine::axpy) return 1;
    return transposes(op_a) ? a.rows : a.cols;
  }
  [[nodiscard]] double multiply_adds() const {
    return static_cast<double>(c.rows * c.cols) * static_cast<double>(depth());
  }
  [[nodiscard]] double flops() const { return (is_complex(precision) ? 8 : 2) * multiply_adds(); }
  [[nodiscard]] bool is_reduction() const { return routine != Routine::gemm && routine != Routine::axpy; }

  // The call that computes just this region of `c`.
  [[nodiscard]] Call part(const Region& region) const;
};

// Where op(X)[rows, cols] lies in X.
constexpr Region stored(Op op, Range rows, Range cols) {
  return transposes(op) ? Region{cols, rows} : Region{rows, cols};
}

// Such as "dgemm" or "isamax".
std::array<char, 16> routine_name(Routine routine, Precision precision);

}  // namespace gpublas
