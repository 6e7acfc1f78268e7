// The totals behind gpublas_counter().
#pragma once

#include <gpublas.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "core/precision.h"

namespace gpublas {

class Counters {
 public:
  static void add(gpublas_counter_id id, Index amount = 1) {
    // Threads' stacks lie far apart, so hashing a stack address keeps callers off each other's cache lines.
    const auto stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    const std::size_t shard = ((stack >> 16) * 0x9E3779B97F4A7C15ULL) >> (64 - kShardBits);
    shards[shard][id].fetch_add(amount, std::memory_order_relaxed);
  }

  static Index total(std::size_t id) {
    if (id >= kCounters) return 0;
    Index sum = 0;
    for (const Shard& shard : shards) sum += shard[id].load(std::memory_order_relaxed);
    return sum;
  }

 private:
  static constexpr std::size_t kCounters = GPUBLAS_DEVICE_BYTES + 1;
  static constexpr int kShardBits = 7;
  using Shard = std::array<std::atomic<Index>, kCounters>;
  alignas(64) static inline constinit std::array<Shard, 1U << kShardBits> shards{};
};

}  // namespace gpublas
