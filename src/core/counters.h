// The totals behind gpublas_counter().
#pragma once

#include <gpublas.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "core/precision.h"

namespace gpublas {

class Counters {
 public:
  static void add(gpublas_counter_id id, Index amount = 1) {
    // A locked addition costs as much as a short dot product, so the first thread to reach a shard adds without one.
    const auto self = std::bit_cast<std::uintptr_t>(__builtin_thread_pointer());
    Shard& shard = shards[(self * 0x9E3779B97F4A7C15ULL) >> (64 - kShardBits)];
    if (shard.owner.load(std::memory_order_relaxed) == self) [[likely]] {
      shard.by_owner[id].store(shard.by_owner[id].load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
    } else {
      add_as_guest(shard, self, id, amount);
    }
  }

  static Index total(std::size_t id) {
    if (id >= kCounters) return 0;
    Index sum = 0;
    for (const Shard& shard : shards) sum += shard.by_owner[id] + shard.by_others[id];
    return sum;
  }

 private:
  static constexpr std::size_t kCounters = GPUBLAS_DEVICE_BYTES + 1;
  static constexpr int kShardBits = 7;
  struct alignas(64) Shard {
    std::atomic<std::uintptr_t> owner;
    std::array<std::atomic<Index>, kCounters> by_owner, by_others;
  };

  [[gnu::noinline]] static void add_as_guest(Shard& shard, std::uintptr_t self, gpublas_counter_id id, Index amount) {
    if (std::uintptr_t nobody = 0; shard.owner == nobody) shard.owner.compare_exchange_strong(nobody, self);
    shard.by_others[id].fetch_add(amount, std::memory_order_relaxed);
  }

  static inline constinit std::array<Shard, 1U << kShardBits> shards{};
};

}  // namespace gpublas
