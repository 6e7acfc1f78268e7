#include "canonical/form.h"

#include <cstring>
#include <new>

#include "canonical/doubt.h"
#include "canonical/general_eigen.h"
#include "canonical/outputs.h"
#include "canonical/pivots.h"
#include "canonical/reflector_signs.h"
#include "canonical/vectors.h"
#include "os/threads.h"

namespace gpublas::canonical {
namespace {

// The values are real and sorted. Those that are not finite come only from the host.
bool are_fixed(std::span<const Phase> phases, std::span<const Number> values, Precision precision) {
  if (!std::ranges::all_of(values, is_finite) || values.empty()) return true;
  const Doubt doubt(precision, std::max(std::abs(values.front()), std::abs(values.back())));
  const auto gap_after = [&](Index i) {
    return i >= 0 && i + 1 < std::ssize(values) ? std::abs(values[i + 1].real() - values[i].real()) : HUGE_VAL;
  };
  for (Index i = 0; i < std::ssize(phases); ++i) {
    if (!(phases[i].margin > doubt.of_vector(std::min(gap_after(i - 1), gap_after(i))))) return false;
  }
  return true;
}

// The host gives the supports of its tridiagonal matrix's vectors, which say nothing about the caller's.
void widen_supports(const Matrix& isuppz, Index order) {
  for (Index i = 0; i < isuppz.rows; ++i) {
    const Index row = i % 2 == 0 ? 1 : order;
    std::memcpy(isuppz.address(i, 0), &row, isuppz.element_size);
  }
}

bool orient_eigenvectors(const SolverCall& call) {
  const bool has_range = call.position_of("range") >= 0, has_z = call.position_of("z") >= 0;
  Matrix vectors = operand_named(call, has_z ? "z" : "a").matrix, values = operand_named(call, "w").matrix;
  if (has_range) vectors.cols = values.rows = operand_named(call, "m").matrix.at<int>(0, 0);
  widen_supports(operand_named(call, "isuppz").matrix, vectors.rows);
  return are_fixed(orient_columns(vectors, call.precision), numbers_in(values, real_of(call.precision)),
                   call.precision);
}

// A right vector gets the phase of its left one, if both are there.
bool orient_singular_vectors(const SolverCall& call) {
  const auto [u, vt] = singular_vectors_of(call);
  std::vector<Number> values = numbers_in(operand_named(call, "s").matrix, real_of(call.precision));
  const Index paired = std::min(u.cols, vt.rows);
  const auto rows_of_vt = [&, &all = vt](Range rows) { return all.block({rows, {0, all.cols}}); };
  std::vector<Phase> phases = orient_columns(u, call.precision);
  if (paired > 0) scale_rows(rows_of_vt({0, paired}), call.precision, phases);
  if (paired < vt.rows) {
    std::vector<Phase> unpaired = orient_rows(rows_of_vt({paired, vt.rows}), call.precision);
    if (paired == 0) phases = std::move(unpaired);
  }
  phases.resize(values.size());
  // A singular value s pairs with -s in the equivalent symmetric problem. So one near zero counts as repeated: the
  // signs of its left and right vectors are then independent.
  values.push_back(-values.back());
  return are_fixed(phases, values, call.precision);
}

// With Z D for Z, T becomes D^H T D, which has the same diagonal and the same form of blocks.
void orient_schur_vectors(const SolverCall& call) {
  const Matrix z = operand_named(call, "vs").matrix, t = operand_named(call, "a").matrix;
  if (z.rows == 0) return;
  with_type(call.precision, [&]<class T>(T) {
    std::vector<T> diagonal(t.rows);
    const std::vector<Phase> phases = orient_columns(z, call.precision);
    for (Index i = 0; i < t.rows; ++i) diagonal[i] = t.at<T>(i, i);
    scale_rows(t, call.precision, phases);
    scale_columns(t, call.precision, phases);
    for (Index i = 0; i < t.rows; ++i) t.at<T>(i, i) = diagonal[i];
  });
}

}  // namespace

bool put_in_form(const SolverCall& call) noexcept {
  if (call.info() != 0) return true;
  const os::CallerShielded shielded;
  try {
    switch (problem_of(call.routine)) {
      case Problem::symmetric: return orient_eigenvectors(call);
      case Problem::singular: return orient_singular_vectors(call);
      case Problem::general: return order_and_orient(call);
      case Problem::schur: orient_schur_vectors(call); break;
      case Problem::pivoted_qr: return has_clear_pivots(operand_named(call, "a").matrix, call.precision);
      case Problem::linpack_qr: return has_clear_signs(call);
      case Problem::other: break;
    }
  } catch (const std::bad_alloc&) {
    // The result is as right as it was: nothing is allocated between changes that belong together.
    return false;
  }
  return true;
}

}  // namespace gpublas::canonical
