// What a process has learnt from timing its calls. Nothing here blocks or allocates.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace gpublas::route {

// How one kind of call has fared on one executor, as multiples of the predicted time.
class Timings {
 public:
  void add(double ratio) {
    latest_[kept_++ % latest_.size()] = ratio;
    ++count_;
  }
  // From now on the earlier ones count as this one.
  void reduce_to(double ratio) {
    latest_[0] = ratio;
    kept_ = std::min<std::uint64_t>(kept_, 1);
  }
  [[nodiscard]] std::uint64_t count() const { return count_; }

  // The least of the latest few, and their lower median. There must be one.
  [[nodiscard]] double best() const { return *std::min_element(latest_.begin(), latest_.begin() + size()); }
  [[nodiscard]] double usual() const {
    auto sorted = latest_;
    auto* const middle = sorted.begin() + (size() - 1) / 2;
    std::nth_element(sorted.begin(), middle, sorted.begin() + size());
    return *middle;
  }

 private:
  [[nodiscard]] std::size_t size() const { return std::min<std::uint64_t>(kept_, latest_.size()); }

  std::array<double, 7> latest_{};
  std::uint64_t kept_ = 0;
  std::uint64_t count_ = 0;
};

// The same over a broad class of calls, for the kinds that have not been timed. Short calls say little about long ones.
class Trend {
 public:
  void add(double predicted, double ratio) {
    const double share = predicted > 2 * longest_ ? 1 : std::min(1.0, predicted / longest_) / 2;
    ratio_ += share * (ratio - ratio_);
    longest_ = std::max(longest_, predicted);
  }
  // From 0 to 1.
  [[nodiscard]] double trust(double predicted) const {
    constexpr double kReach = 8;
    return std::min(1.0, kReach * longest_ / predicted);
  }
  [[nodiscard]] double ratio(double predicted) const { return trust(predicted) * ratio_ + (1 - trust(predicted)); }

 private:
  double ratio_ = 0;
  double longest_ = 0;
};

// Values under keys other than 0. When it is full, newcomers displace others.
template <class Value, int Bits>
class Memo {
 public:
  // Returns use(value). A slot that another thread holds for too long, as it may for ever in a forked child, is stood
  // in for by a fresh value.
  template <class Use>
  auto with(std::uint64_t key, Use use) {
    Slot& slot = slot_for(key);
    constexpr int kAttempts = 256;
    for (int attempt = 0; slot.held.test_and_set(std::memory_order_acquire); ++attempt) {
      if (Value fresh; attempt == kAttempts) return use(fresh);
    }
    const Release release{slot};
    if (slot.key.load(std::memory_order_relaxed) != key) {
      slot.key.store(key, std::memory_order_relaxed);
      slot.value = {};
    }
    return use(slot.value);
  }

 private:
  struct Slot {
    std::atomic<std::uint64_t> key;
    std::atomic_flag held;
    Value value;
  };
  struct Release {
    Slot& slot;
    ~Release() { slot.held.clear(std::memory_order_release); }
  };

  Slot& slot_for(std::uint64_t key) {
    constexpr std::size_t kWays = 4;
    const std::size_t first = (key * 0x9E3779B97F4A7C15ULL) >> (64 - Bits);
    for (std::size_t way = 0; way < kWays; ++way) {
      Slot& slot = slots_[(first + way) % slots_.size()];
      if (const std::uint64_t own = slot.key.load(std::memory_order_relaxed); own == key || own == 0) return slot;
    }
    return slots_[first];
  }

  std::array<Slot, std::size_t{1} << Bits> slots_{};
};

}  // namespace gpublas::route
