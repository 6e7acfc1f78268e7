// Where a call ran, and why.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/call.h"

namespace gpublas::route {

// Flops, and four times as many at the lower levels, which wait for memory.
constexpr double weight(const Call& call) { return call.flops() * (level(call.routine) == 3 ? 1 : 4); }
// Below this weight a call is not worth even pricing, and its addresses are not examined.
inline constexpr double kSmallCall = 1 << 23;

enum class Place : std::uint8_t { gpu, host, builtin };
inline constexpr std::size_t kPlaces = 3;

enum class Reason : std::uint8_t {
  gpu_faster,
  gpu_trial,
  mode_gpu,
  gpu_operand,
  mode_cpu,
  small,
  cpu_faster,
  cpu_trial,
  start_unpaid,
  no_gpu_path,
  no_gpu,
  no_gpu_memory,
  out_of_reach,
  gpu_failed,
};
inline constexpr std::size_t kReasons = ordinal(Reason::gpu_failed) + 1;

constexpr bool chooses_gpu(Reason reason) { return reason <= Reason::gpu_operand; }

}  // namespace gpublas::route
