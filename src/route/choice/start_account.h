// When a start of the GPU is worth its price.
#pragma once

#include <atomic>

namespace gpublas::route {

// The seconds that each costs the program, at its exit too: CUDA and cuBLAS in its own process,
// and cuSOLVER after those.
inline constexpr double kOwnCudaPrice = 0.8;
inline constexpr double kOwnSolverPrice = 0.2;

// Any thread may use it.
class StartAccount {
 public:
  void forgo(double seconds) { forgone_ += seconds; }

  // For a call that would save so many seconds. It may be the program's last, so a price is paid only once the calls so
  // far would have repaid it.
  [[nodiscard]] bool repays(double price, double saving) const { return forgone_ + saving >= price; }

 private:
  std::atomic<double> forgone_{0};
};

}  // namespace gpublas::route
