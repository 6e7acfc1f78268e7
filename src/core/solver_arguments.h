// For each routine in routines/lapack.ini, such as getrf: the struct lapack::Getrf, which has a call's arguments by
// name, and the function lapack::getrf(), which makes a call from letters, sizes and matrices.
#pragma once

#include <type_traits>

#include "core/least_workspaces.h"
#include "core/solver_call.h"

namespace gpublas::lapack {

// What the descriptions' expressions may use.

inline constexpr Band kWhole{};
inline constexpr Band kNothing{.lowest = 1, .highest = 0};
constexpr Band triangle(char uplo) { return uplo == 'U' ? Band{.highest = 0} : Band{.lowest = 0}; }
constexpr Band off_diagonal(char uplo) { return uplo == 'U' ? Band{.highest = -1} : Band{.lowest = 1}; }

constexpr auto min(auto x, auto y) { return std::min<std::common_type_t<decltype(x), decltype(y)>>(x, y); }
constexpr auto max(auto x, auto y) { return std::max<std::common_type_t<decltype(x), decltype(y)>>(x, y); }

// How many of the positions from 1 to n lie from `first` to `last`.
constexpr Index between(Index first, Index last, Index n) {
  return max(min(last, n), 0) - min(max(first, 1) - 1, max(min(last, n), 0));
}

// The multiply-adds of k steps of Gaussian elimination.
constexpr double elimination(double m, double n, double k) { return k * (m * n - k * ((m + n) / 2 - k * (1.0 / 3))); }

// Of an SVD: reducing the longer side, and then the square problem.
constexpr double singular_values(double m, double n, bool with_vectors) {
  const double k = min(m, n);
  return k * k * (with_vectors ? 3 * max(m, n) + 5 * k : max(m, n) + k);
}

// A source is a SolverCall, or an entry point's arguments.
Operand operand_of(const auto& source, int position, Element element, Index rows, Index cols, Index ld, Band read,
                   Band written, bool is_constant) {
  Matrix matrix{nullptr, rows, cols, ld, size_of(element, source.precision, source.naming)};
  matrix.point_at(source.address(position));
  return {matrix, read, written, element, position, is_constant};
}

#include "routines/solver_arguments.inc"

}  // namespace gpublas::lapack
