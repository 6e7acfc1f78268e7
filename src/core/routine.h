// The BLAS and LAPACK routines, apart from precision, and the table of their traits. Both come from src/routines.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>

#include "core/precision.h"

namespace gpublas {

// Under a real routine's name stands its Hermitian counterpart too, as hemv under symv.
enum class Routine : std::uint8_t {
#include "routines/enumerators.inc"
};

// How a matrix lies in memory.
enum class Storage : std::uint8_t { full, band, packed };

// What cuts a routine into jobs for the GPU.
enum class PlannerKind : std::uint8_t { none, level1, product, triangular };

struct OperandTraits {
  bool is_array = false;  // not if it is absent, repeats another, or holds parameters
  bool is_written = false;
  bool is_matrix = false;
  bool is_triangle = false;
  Storage storage = Storage::full;
};

struct Traits {
  std::array<const char*, kPrecisions> names;  // empty for a precision that it lacks
  int level;                                   // 4 for LAPACK
  bool is_linpack = false;                     // one of R's own, which otherwise count as LAPACK
  std::array<OperandTraits, 3> operands{};     // by Role. This and the rest are for the BLAS
  bool sums_terms = false;                     // each element of the output is a sum
  bool does_half = false;                      // of the multiply-adds that its shapes suggest
  bool is_reduction = false;
  bool works_in_place = false;  // the old output is an input, and not only scaled by beta
  bool has_transpose = false;
  bool is_serial = false;  // hosts run it on one thread
  bool is_rank_k_update = false;
  bool has_real_diagonal = false;
  PlannerKind planner = PlannerKind::none;
};

// If its type were deduced, GCC 12 would take it for a variable, and small calls would read it.
inline constexpr Traits kTraits[]{
#include "routines/traits.inc"
};
inline constexpr std::size_t kRoutines = std::size(kTraits);

constexpr const Traits& traits(Routine routine) { return kTraits[ordinal(routine)]; }

constexpr int level(Routine routine) { return traits(routine).level; }
constexpr bool is_lapack(Routine routine) { return level(routine) == 4; }
constexpr bool is_linpack(Routine routine) { return traits(routine).is_linpack; }
constexpr bool is_reduction(Routine routine) { return traits(routine).is_reduction; }
constexpr bool has_real_diagonal(Routine routine) { return traits(routine).has_real_diagonal; }
// Whether the vector `a` is an output, beside `c`.
constexpr bool writes_a(Routine routine) { return traits(routine).operands.front().is_written; }

// Of a Level 2 routine's matrix.
constexpr Storage storage(Routine routine) {
  const auto& [a, b, c] = traits(routine).operands;
  return a.is_matrix ? a.storage : c.storage;
}

constexpr bool is_among(Routine routine, std::initializer_list<Routine> routines) {
  return std::ranges::find(routines, routine) != routines.end();
}

// Such as "dgemm", "zhemv" or "scnrm2". Empty if the routine does not exist in this precision.
constexpr const char* routine_name(Routine routine, Precision precision) {
  return traits(routine).names[ordinal(precision)];
}

template <class Visit>
void for_each_routine(Visit visit) {
  for (std::size_t routine = 0; routine < kRoutines; ++routine) {
    for (const Precision precision : {Precision::s, Precision::d, Precision::c, Precision::z}) {
      if (*routine_name(static_cast<Routine>(routine), precision) != '\0')
        visit(static_cast<Routine>(routine), precision);
    }
  }
}

}  // namespace gpublas
