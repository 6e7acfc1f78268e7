// One BLAS call, column-major and with 64-bit sizes, whichever interface it came through.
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
inline constexpr std::array<Role, 3> kRoles{Role::a, Role::b, Role::c};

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

// What calls to the BLAS and to LAPACK have in common.
struct CallHead {
  Routine routine{};
  Precision precision{};
  Naming naming{};
  const host::HostBlas* host = nullptr;
};

// routines/blas.ini gives each operand its role. Each has the shape in which it is stored, except that band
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
  Scalar alpha{};  // of the call's precision, also where the interface takes a real number
  Scalar beta{};
  Matrix a{};
  Matrix b{};
  Matrix c{};

  [[nodiscard]] constexpr CallHead head() const { return {routine, precision, naming, host}; }

  // How many terms are summed into each element of `c`, at most.
  [[nodiscard]] constexpr Index depth() const {
    if (!traits(routine).sums_terms) return 1;
    return transposes(op_a) ? a.rows : a.cols;
  }

  // Bands count as full.
  [[nodiscard]] constexpr double multiply_adds() const {
    return static_cast<double>(c.rows * c.cols) * static_cast<double>(depth()) * (traits(routine).does_half ? 0.5 : 1);
  }
  [[nodiscard]] constexpr double flops() const { return (is_complex(precision) ? 8 : 2) * multiply_adds(); }
  [[nodiscard]] constexpr bool is_reduction() const { return gpublas::is_reduction(routine); }

  [[nodiscard]] constexpr Matrix& operator[](Role role) { return role == Role::a ? a : role == Role::b ? b : c; }
  [[nodiscard]] constexpr const Matrix& operator[](Role role) const {
    return role == Role::a ? a : role == Role::b ? b : c;
  }

  [[nodiscard]] constexpr const OperandTraits& traits_of(Role role) const {
    return traits(routine).operands[ordinal(role)];
  }
  [[nodiscard]] constexpr bool has_array(Role role) const { return traits_of(role).is_array && (*this)[role].cols > 0; }
  [[nodiscard]] constexpr bool writes(Role role) const { return traits_of(role).is_written; }
  [[nodiscard]] constexpr bool is_triangle(Role role) const { return traits_of(role).is_triangle; }
  // The elements of an operand in full storage that the routine may touch.
  [[nodiscard]] constexpr Band band(Role role) const {
    if (!is_triangle(role)) return {};
    return uplo == Uplo::upper ? Band{.highest = 0} : Band{.lowest = 0};
  }
  [[nodiscard]] constexpr double bytes_touched(Role role) const {
    const Matrix& matrix = (*this)[role];
    if (!has_array(role)) return 0;
    return static_cast<double>(matrix.rows * matrix.cols) * static_cast<double>(matrix.element_size) *
           (is_triangle(role) ? 0.5 : 1);
  }
};

}  // namespace gpublas
