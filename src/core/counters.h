// The totals behind gpublas_counter(), kept in many rows so that threads do not contend.
#pragma once

#include <gpublas.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "core/precision.h"
#include "os/shards.h"

namespace gpublas {

class Counters {
 public:
  static constexpr std::size_t kPublic = GPUBLAS_EMULATED_KERNELS + 1;
  static constexpr std::size_t kActiveCalls = kPublic;      // calls that are inside a host BLAS now
  static constexpr std::size_t kSerialCalls = kPublic + 1;  // large ones that the host runs on the calling thread
  using Row = std::array<std::atomic<Index>, kPublic + 2>;

  // A locked addition costs as much as a short dot product, so the first thread to reach a shard gets a row that it
  // alone writes. Null for the other threads, and before this one's first addition.
  static Row* own_row() {
    Shard& shard = own_shard();
    return shard.owner.load(std::memory_order_relaxed) == os::thread_identity() ? &shard.by_owner : nullptr;
  }
  static void add_to_own(Row& own, std::size_t id, Index amount) {
    own[id].store(own[id].load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }

  // Always the same for one thread.
  [[gnu::noinline]] static Row& shared_row() {
    Shard& shard = own_shard();
    if (std::uintptr_t nobody = 0; shard.owner == nobody)
      shard.owner.compare_exchange_strong(nobody, os::thread_identity());
    return shard.by_others;
  }

  static void add(gpublas_counter_id id, Index amount = 1) {
    // A level that one thread raises and another lowers could not be read truly from several rows.
    if (id == GPUBLAS_PINNED_BYTES || id == GPUBLAS_DEVICE_BYTES) {
      levels[id] += amount;
    } else if (Row* own = own_row()) [[likely]] {
      add_to_own(*own, id, amount);
    } else {
      shared_row()[id].fetch_add(amount, std::memory_order_relaxed);
    }
  }

  template <class Visit>
  static void for_each_row(Visit visit) {
    for (Shard& shard : shards) {
      if (shard.owner == 0) continue;
      visit(shard.by_owner);
      visit(shard.by_others);
    }
  }

  // Since a thread is seldom one of several in its shard, a difference of these is as a rule its own doing.
  static Index of_this_thread(gpublas_counter_id id) { return own_shard().by_owner[id] + own_shard().by_others[id]; }

  static Index total(std::size_t id) {
    if (id >= kPublic) return 0;
    Index sum = levels[id];
    for_each_row([&](const Row& row) { sum += row[id]; });
    return sum;
  }

 private:
  struct alignas(256) Shard {
    std::atomic<std::uintptr_t> owner;
    Row by_owner, by_others;
  };

  static Shard& own_shard() { return shards[os::shard_of_thread()]; }

  static inline constinit std::array<Shard, os::kShards> shards{};
  static inline constinit Row levels{};
};

}  // namespace gpublas
