#pragma once

#include <chrono>

namespace gpublas {

class Stopwatch {
  using Clock = std::chrono::steady_clock;

 public:
  using Moment = Clock::time_point;
  static constexpr Moment long_ago() noexcept { return {}; }

  Stopwatch() = default;
  explicit Stopwatch(Moment start) : start_(start) {}

  [[nodiscard]] Moment start() const { return start_; }
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  Moment start_ = Clock::now();
};

}  // namespace gpublas
