// Which problem a routine solves, and where it leaves its vectors.
#pragma once

#include <utility>

#include "core/solver_call.h"

namespace gpublas::canonical {

enum class Problem : std::uint8_t { symmetric, singular, general, schur, pivoted_qr, linpack_qr, other };

constexpr Problem problem_of(Routine routine) {
  using enum Routine;
  if (is_among(routine, {syev, syevd, syevr, syevx, sygv, sygvd, sygvx, spev, spevd, spevx, spgv, spgvd, spgvx}))
    return Problem::symmetric;
  if (is_among(routine, {gesdd, gesvd, gelss})) return Problem::singular;
  if (is_among(routine, {geev, geevx})) return Problem::general;
  if (is_among(routine, {gees, geesx})) return Problem::schur;
  if (is_among(routine, {qrdc2, qrls})) return Problem::linpack_qr;
  return routine == geqp3 ? Problem::pivoted_qr : Problem::other;
}

// U and V^H. Either may be empty, or a part of A.
inline std::pair<Matrix, Matrix> singular_vectors_of(const SolverCall& call) {
  const Matrix a = operand_named(call, "a").matrix;
  const Index count = std::min(a.rows, a.cols);
  const bool overwrites = letter_named(call, "jobz") == 'O';
  const bool has_u = letter_named(call, "jobu") == 'O' || (overwrites && a.rows >= a.cols);
  const bool has_vt = letter_named(call, "jobvt") == 'O' || (overwrites && !has_u) || call.routine == Routine::gelss;
  const Matrix u = has_u ? a.block({{0, a.rows}, {0, count}}) : operand_named(call, "u").matrix;
  return {u.rows > 0 ? u : Matrix(), has_vt ? a.block({{0, count}, {0, a.cols}}) : operand_named(call, "vt").matrix};
}

}  // namespace gpublas::canonical
