// Where a call ran, and why.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpublas::route {

// Below this many multiply-adds a call is not worth even pricing.
inline constexpr double kSmallCall = 1 << 22;

enum class Place : std::uint8_t { gpu, host, builtin };
inline constexpr std::size_t kPlaces = 3;

enum class Reason : std::uint8_t {
  gpu_faster,
  mode_gpu,
  mode_cpu,
  small,
  cpu_faster,
  start_unpaid,
  no_gpu_path,
  no_gpu,
  no_gpu_memory,
  gpu_failed,
};
inline constexpr std::size_t kReasons = 10;

constexpr bool chooses_gpu(Reason reason) { return reason == Reason::gpu_faster || reason == Reason::mode_gpu; }

}  // namespace gpublas::route
