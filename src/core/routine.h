// The BLAS and LAPACK routines, apart from precision.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>

#include "core/precision.h"

namespace gpublas {

// The comments name a Call's operands. Under a real routine's name stands its Hermitian counterpart too, as hemv under
// symv.
enum class Routine : std::uint8_t {
  axpy,   // c = alpha a + c
  axpby,  // c = alpha a + beta c
  scal,   // c = alpha c
  rscal,  // the same for a complex c and a real alpha
  copy,   // c = a
  swap,   // a, c = c, a
  rot,    // a, c = alpha a + beta c, alpha c - beta a
  rotm,   // a and c are transformed by the five parameters in b
  dot,    // c = sum of a[i] b[i]
  dotc,   // c = sum of conj(a[i]) b[i]
  dsdot,  // the same as dot for floats, summed in and written as a double
  nrm2,   // c = Euclidean norm of a
  asum,   // c = sum of magnitudes in a
  iamax,  // c = position, from 1 and as an Index, of the first largest magnitude in a
  iamin,

  gemv,  // c = alpha op_a(a) b + beta c
  gbmv,
  symv,
  sbmv,
  spmv,
  trmv,  // c = op_a(a) c
  tbmv,
  tpmv,
  trsv,  // c = inverse(op_a(a)) c
  tbsv,
  tpsv,
  ger,   // c = alpha op_a(a) b^T + c
  gerc,  // c = alpha a b^H + c
  syr,   // c = alpha x x^H + c, where x = op_a(a)
  spr,
  syr2,  // c = alpha x y^H + conj(alpha) y x^H + c, where x = op_a(a) and y = op_a(b)
  spr2,

  gemm,    // c = alpha op_a(a) op_b(b) + beta c
  gemmtr,  // the same in one triangle of c
  symm,    // c = alpha a b + beta c, or b a on the right side
  hemm,
  syrk,  // c = alpha op_a(a) op_a(a)^T + beta c
  herk,
  syr2k,  // c = alpha op_a(a) op_a(b)^T + alpha op_a(b) op_a(a)^T + beta c
  her2k,
  trmm,      // c = alpha op_a(a) c, or c op_a(a) on the right side
  trsm,      // the same with the inverse of op_a(a)
  omatcopy,  // c = alpha op_a(a)

  getrs,  // c = inverse(op_a(P L U)) c, where a holds L and U, and b the pivots
  potrs,  // c = inverse(L L^H) c, where a holds L, or L^H
  ormqr,  // c = Q^H c, where a and b hold Q's reflectors; it is not exported
  getrf,  // a becomes L and U, and b the pivots
  gesv,   // getrf, then getrs
  potrf,  // a becomes L, or L^H
  posv,   // potrf, then potrs
  geqrf,  // a becomes R and Q's reflectors, and b their factors
  orgqr,  // a becomes Q, from the reflectors in a and b
  syevd,  // a becomes its eigenvectors, and b its eigenvalues
  syevd_values,
};
inline constexpr std::size_t kRoutines = ordinal(Routine::syevd_values) + 1;

constexpr bool is_lapack(Routine routine) { return routine >= Routine::getrs; }
// LAPACK counts as 4.
constexpr int level(Routine routine) {
  return routine < Routine::gemv ? 1 : routine < Routine::gemm ? 2 : is_lapack(routine) ? 4 : 3;
}
constexpr bool has_pivots(Routine routine) {
  return routine == Routine::getrs || routine == Routine::getrf || routine == Routine::gesv;
}
constexpr bool is_reduction(Routine routine) { return routine >= Routine::dot && routine <= Routine::iamin; }
constexpr bool has_real_diagonal(Routine routine) { return routine == Routine::herk || routine == Routine::her2k; }

constexpr bool is_among(Routine routine, std::initializer_list<Routine> routines) {
  return std::ranges::find(routines, routine) != routines.end();
}
// Whether the vector `a` is an output, beside `c`.
constexpr bool writes_a(Routine routine) { return routine >= Routine::swap && routine <= Routine::rotm; }

// How a Level 2 routine's matrix lies in memory.
enum class Storage : std::uint8_t { full, band, packed };

constexpr Storage storage(Routine routine) {
  using enum Routine;
  if (routine == gbmv || routine == sbmv || routine == tbmv || routine == tbsv) return Storage::band;
  const bool packed = routine == spmv || routine == tpmv || routine == tpsv || routine == spr || routine == spr2;
  return packed ? Storage::packed : Storage::full;
}

// Such as "dgemm", "zhemv" or "scnrm2". Empty if the routine does not exist in this precision.
std::array<char, 16> routine_name(Routine routine, Precision precision);

template <class Visit>
void for_each_routine(Visit visit) {
  for (std::size_t routine = 0; routine < kRoutines; ++routine) {
    for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
      if (routine_name(static_cast<Routine>(routine), precision)[0] != '\0')
        visit(static_cast<Routine>(routine), precision);
    }
  }
}

}  // namespace gpublas
