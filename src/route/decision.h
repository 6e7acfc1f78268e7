// Where a call ran, and why.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/solver_call.h"

namespace gpublas::route {

// Flops, and four times as many for the routines that wait for memory on one of the host's threads, or for a
// factorisation's pivots.
constexpr double weight(const Call& call) { return call.flops() * (traits(call.routine).is_serial ? 4 : 1); }
constexpr double solver_weight(double multiply_adds, Precision precision) {
  return 4 * flops_of(multiply_adds, precision);
}
// Below this weight a call is not worth the 2 or 3 microseconds that it takes to examine its addresses and price it.
inline constexpr double kSmallCall = 1 << 23;

enum class Place : std::uint8_t { gpu, host, builtin };
inline constexpr std::size_t kPlaces = 3;

enum class Reason : std::uint8_t {
  gpu_faster,
  gpu_trial,
  mode_gpu,
  gpu_operand,
  gpu_is_home,
  gpu_is_awake,
  mode_cpu,
  small,
  cpu_faster,
  cpu_trial,
  cpu_is_home,
  cpu_is_awake,
  start_unpaid,
  starting,
  first_use_unpaid,
  rounding,
  no_gpu_path,
  no_gpu,
  no_solver,
  short_workspace,
  declined,
  rejected,
  gpu_busy,
  no_gpu_memory,
  out_of_reach,
  gpu_failed,
};
inline constexpr std::size_t kReasons = ordinal(Reason::gpu_failed) + 1;

constexpr bool chooses_gpu(Reason reason) {
  using enum Reason;
  return reason == gpu_faster || reason == gpu_trial || reason == mode_gpu || reason == gpu_operand ||
         reason == gpu_is_home || reason == gpu_is_awake;
}

}  // namespace gpublas::route
