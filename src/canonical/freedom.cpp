#include "canonical/freedom.h"

#include <atomic>
#include <cmath>

#include "canonical/outputs.h"

namespace gpublas::canonical {
namespace {

// Options have no say in the size, so that a call for values alone is treated like one for vectors.
double cubed_order(const SolverCall& call) {
  Matrix a = operand_named(call, "a").matrix;
  // Its matrix may be packed.
  if (problem_of(call.routine) == Problem::symmetric) a.rows = a.cols = operand_named(call, "w").matrix.rows;
  return static_cast<double>(a.rows) * static_cast<double>(a.cols) * static_cast<double>(std::min(a.rows, a.cols));
}

Freedom freedom_if_large(const SolverCall& call) {
  using enum Freedom;
  switch (problem_of(call.routine)) {
    case Problem::symmetric: {
      if (letter_named(call, "jobz") != 'V') return none;
      const Operand z = operand_named(call, "z");
      return letter_named(call, "range") == 'V' || z.matrix.cols < z.matrix.rows ? hidden : visible;
    }
    case Problem::singular: {
      const auto [u, vt] = singular_vectors_of(call);
      if (u.bytes() + vt.bytes() == 0) return none;
      // Any basis will do for the vectors that have no value.
      return std::max(u.cols, vt.rows) > operand_named(call, "s").matrix.rows ? hidden : visible;
    }
    // Each side balances by other factors, and leaves Schur's form in another order.
    case Problem::general: return call.routine == Routine::geevx ? hidden : visible;
    // Only the host sorts it.
    case Problem::schur: return letter_named(call, "sort") == 'S' ? none : hidden;
    case Problem::pivoted_qr:
    case Problem::linpack_qr: return visible;
    case Problem::other: break;
  }
  return none;
}

// For how many more calls, of one routine and about one size.
std::atomic<std::uint8_t>& stay_at_home(const SolverCall& call) {
  constexpr std::size_t kSizes = 32;
  static constinit std::array<std::array<std::array<std::atomic<std::uint8_t>, kSizes>, kPrecisions>, kRoutines> all{};
  const auto size = static_cast<std::size_t>(std::ilogb(cubed_order(call) + 1)) % kSizes;
  return all[ordinal(call.routine)][ordinal(call.precision)][size];
}

}  // namespace

Freedom freedom_of(const SolverCall& call) {
  constexpr double kLeastOrder = 128;
  const Freedom freedom = freedom_if_large(call);
  if (freedom == Freedom::none) return freedom;
  return cubed_order(call) >= kLeastOrder * kLeastOrder * kLeastOrder ? freedom : Freedom::too_small;
}

// A call at home on the GPU may have to wait for its start, so this is well past the size from which the GPU wins.
bool is_gpu_home(const SolverCall& call) {
  constexpr double kLeastOrder = 800;
  return flops_of(cubed_order(call), call.precision) >= flops_of(kLeastOrder * kLeastOrder * kLeastOrder, Precision::d);
}

bool has_needed_home(const SolverCall& call) { return stay_at_home(call) > 0; }

void note_need_of_home(const SolverCall& call, bool was_needed) {
  constexpr int kCalls = 32;
  std::atomic<std::uint8_t>& calls = stay_at_home(call);
  calls = static_cast<std::uint8_t>(was_needed ? kCalls : std::max(calls - 1, 0));
}

}  // namespace gpublas::canonical
