// One BLAS or LAPACK call, column-major and with 64-bit sizes, whichever interface it came through.
#pragma once

#include <array>
#include <cstdint>

#include "core/matrix.h"
#include "core/naming.h"
#include "core/precision.h"
#include "core/routine.h"

namespace gpublas {

namespace host {
class HostBlas;
}

enum class Op : std::uint8_t { none, transpose, adjoint, conjugate };
enum class Uplo : std::uint8_t { upper, lower };
enum class Side : std::uint8_t { left, right };
enum class Diag : std::uint8_t { stored, unit };

// A call's operands.
enum class Role : std::uint8_t { a, b, c };
inline constexpr std::array kRoles{Role::a, Role::b, Role::c};

constexpr bool transposes(Op op) { return op == Op::transpose || op == Op::adjoint; }
constexpr bool conjugates(Op op) { return op == Op::adjoint || op == Op::conjugate; }

constexpr Op make_op(bool transpose, bool conjugate) {
  if (transpose) return conjugate ? Op::adjoint : Op::transpose;
  return conjugate ? Op::conjugate : Op::none;
}
constexpr Op transposed(Op op) { return make_op(!transposes(op), conjugates(op)); }
constexpr Uplo transposed(Uplo uplo) { return uplo == Uplo::upper ? Uplo::lower : Uplo::upper; }
constexpr Side transposed(Side side) { return side == Side::left ? Side::right : Side::left; }

// Where op(X)[rows, cols] lies in X.
constexpr Region stored(Op op, Range rows, Range cols) {
  return transposes(op) ? Region{cols, rows} : Region{rows, cols};
}

// The rest of a LAPACK call. A length of -1 asks for the best one, in the first element.
struct Workspace {
  Matrix numbers{};
  Matrix reals{};
  Matrix integers{};
  int* info = nullptr;
};

// Routine says what each routine makes of the operands. Each has the shape in which it is stored, except that band
// and packed matrices have their full shape. Executors receive only valid calls that have arithmetic to do.
struct Call {
  Routine routine{};
  Precision precision{};
  Op op_a = Op::none;
  Op op_b = Op::none;
  Uplo uplo{};
  Side side{};
  Diag diag{};
  Naming naming{};                       // gives the width of its integers
  const host::HostBlas* host = nullptr;  // serves it on the CPU; if null, the one that is found for the naming
  Index below = 0;                       // a band's diagonals below the main one
  Index above = 0;
  const Workspace* work = nullptr;
  Scalar alpha{};  // of the call's precision, also where the interface takes a real number
  Scalar beta{};
  Matrix a{};
  Matrix b{};
  Matrix c{};

  // How many terms are summed into each element of `c`, at most.
  [[nodiscard]] constexpr Index depth() const {
    if (routine < Routine::dot || (routine >= Routine::ger && routine <= Routine::spr2) ||
        routine == Routine::omatcopy) {
      return 1;
    }
    return transposes(op_a) ? a.rows : a.cols;
  }

  // Bands count as full.
  [[nodiscard]] constexpr double multiply_adds() const {
    using enum Routine;
    if (is_lapack(routine)) return lapack_multiply_adds();
    const bool half = (routine >= trmv && routine <= tpsv) || routine == syr || routine == spr || routine == gemmtr ||
                      routine == syrk || routine == herk || routine == trmm || routine == trsm;
    return static_cast<double>(c.rows * c.cols) * static_cast<double>(depth()) * (half ? 0.5 : 1);
  }
  [[nodiscard]] constexpr double flops() const { return (is_complex(precision) ? 8 : 2) * multiply_adds(); }
  [[nodiscard]] constexpr bool is_reduction() const { return gpublas::is_reduction(routine); }

  [[nodiscard]] constexpr Matrix& operator[](Role role) { return role == Role::a ? a : role == Role::b ? b : c; }
  [[nodiscard]] constexpr const Matrix& operator[](Role role) const {
    return role == Role::a ? a : role == Role::b ? b : c;
  }

  // False for an operand that is absent, that repeats another, or that holds parameters.
  [[nodiscard]] constexpr bool has_array(Role role) const {
    using enum Routine;
    if (role == Role::a && is_among(routine, {scal, rscal})) return false;
    return (*this)[role].cols > 0 && (role != Role::b || !is_among(routine, {rotm, syr, spr, syrk, herk}));
  }
  [[nodiscard]] constexpr bool writes(Role role) const {
    using enum Routine;
    if (routine >= getrf) return role != Role::b || routine != orgqr;
    return role == Role::c || (role == Role::a && writes_a(routine));
  }

  [[nodiscard]] constexpr bool is_triangle(Role role) const {
    using enum Routine;
    if (is_lapack(routine)) return role == Role::a && (routine >= orgqr || is_among(routine, {potrs, potrf, posv}));
    if (role == Role::a) return (routine >= symv && routine <= tpsv) || is_among(routine, {symm, hemm, trmm, trsm});
    return role == Role::c &&
           ((routine >= syr && routine <= spr2) || routine == gemmtr || (routine >= syrk && routine <= her2k));
  }
  // The elements of an operand in full storage that the routine may touch.
  [[nodiscard]] constexpr Band band(Role role) const {
    if (!is_triangle(role)) return {};
    return uplo == Uplo::upper ? Band{.highest = 0} : Band{.lowest = 0};
  }
  [[nodiscard]] constexpr Band written_band(Role role) const {
    return routine == Routine::orgqr || routine == Routine::syevd ? Band() : band(role);
  }
  [[nodiscard]] constexpr double bytes_touched(Role role) const {
    const Matrix& matrix = (*this)[role];
    if (!has_array(role)) return 0;
    return static_cast<double>(matrix.rows * matrix.cols) * static_cast<double>(matrix.element_size) *
           (is_triangle(role) ? 0.5 : 1);
  }

 private:
  [[nodiscard]] constexpr double lapack_multiply_adds() const {
    using enum Routine;
    const auto m = static_cast<double>(a.rows), n = static_cast<double>(a.cols);
    const double k = routine == orgqr ? static_cast<double>(b.cols) : std::min(m, n);
    const double elimination = k * (m * n - k * ((m + n) / 2 - k * (1.0 / 3)));
    const double eliminations = routine < getrf    ? 0
                                : routine <= gesv  ? 1
                                : routine <= posv  ? 0.5
                                : routine == syevd ? 7
                                                   : 2;
    return eliminations * elimination + m * n * static_cast<double>(c.cols);
  }
};

}  // namespace gpublas
