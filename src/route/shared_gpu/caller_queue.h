// Callers take the GPUs in the order in which they ask. One that has somewhere else to go waits only while that pays.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

namespace gpublas::route {

struct Claim {
  static constexpr double kForever = 1e6;
  // A call is long from this many seconds.
  static constexpr double kLong = 1e-3;

  double seconds = 0;          // for which the turn is expected to be held
  double patience = kForever;  // the most seconds to wait, whether foreseen or not
  bool shuns_long_calls = false;
  bool takes_any_lane = false;
  // What the caller does while it waits, until `has_turn` or for a moment. It says whether to call it again.
  bool (*help)(const std::atomic<bool>& has_turn) = nullptr;
};

// Any thread may use it. It has no destructor.
class CallerQueue {
 public:
  // False if the claim would have to wait longer than it allows.
  [[nodiscard]] bool take(const Claim& claim);
  void pass_on();

  [[nodiscard]] int waiting();
  [[nodiscard]] bool is_held() const { return held_; }
  // In seconds, for a claim made now. Negative if it would not wait at all.
  [[nodiscard]] double foreseen_wait();

 private:
  using Clock = std::chrono::steady_clock;
  struct Waiter;

  [[nodiscard]] double seconds_claimed() const;
  [[nodiscard]] bool is_worth_waiting(const Claim& claim) const;
  void begin_turn(const Claim& claim);
  Waiter** link_to(const Waiter* waiter);

  std::mutex lock_;
  std::atomic<bool> held_{false};
  double held_for_ = 0;
  Clock::time_point held_since_{};
  Waiter* first_ = nullptr;
};

}  // namespace gpublas::route
