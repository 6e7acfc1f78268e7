// After a call a host's threads spin: OpenBLAS's for 0.11 s, and Intel's for 0.2 s. Our copying competes with them, so
// the GPU's first calls after the CPU's are slow, and a short trial says little. Calls that the model favours and their
// timings do not therefore get the GPU, all together, for long enough that the host falls asleep.
#pragma once

#include <algorithm>
#include <atomic>

namespace gpublas::route {

// Any thread may use it.
class SecondChance {
 public:
  // What one kind of call has lost on the GPU since its first chance. Gains make it negative.
  struct Debt {
    double seconds = 0;
    bool has_had_chance = false;
  };

  // On the CPU. Spinning does not decide the race of a longer one.
  static constexpr double kLongestCall = 0.025;

  [[nodiscard]] bool is_open(double now) const { return now < ends_at_; }

  // Whether a call of the kind is to run on the GPU.
  bool admits(Debt& debt, double now) {
    if (debt.seconds >= kMostDebt || debts_ >= 2 * kMostDebt) return false;
    if (debt.seconds <= 0 && debts_ <= kMostDebt) ends_at_ = now + kSeconds;
    if (!is_open(now)) return false;
    return debt.has_had_chance = true;
  }

  // For each call on the GPU. A negative `loss` shows that a chance was well spent.
  void charge(Debt& debt, double loss, bool host_spins) {
    if (!debt.has_had_chance) return;
    // With no spinning to outlast, a short chance shows as much.
    constexpr double kHaste = 8;
    if (!host_spins) loss *= kHaste;
    const double before = debt.seconds;
    debt.seconds = std::max(before + std::min(loss, kMostDebt), -kMostDebt);
    add(std::max(debt.seconds, 0.0) - std::max(before, 0.0));
  }

  // A small share of all time is written off, so that a GPU that has been busy is tried again.
  void forgive(Debt& debt, double seconds) {
    constexpr double kShare = 1.0 / 128;
    if (debt.seconds > 0) debt.seconds = std::max(debt.seconds - kShare * seconds, 0.0);
    add(-kShare * seconds);
  }

 private:
  static constexpr double kSeconds = 0.25;
  static constexpr double kMostDebt = 0.15;

  // An update that is lost to a race does no harm.
  void add(double seconds) {
    if (const double sum = debts_; sum > 0 || seconds > 0) debts_ = std::max(sum + seconds, 0.0);
  }

  std::atomic<double> ends_at_{0};
  std::atomic<double> debts_{0};
};

}  // namespace gpublas::route
