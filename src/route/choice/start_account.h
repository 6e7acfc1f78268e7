// When a start of the GPU is worth its price.
#pragma once

#include <atomic>
#include <cstdint>

namespace gpublas::route {

struct StartPrice {
  double seconds;        // that it takes, at exit too
  double in_background;  // what it may cost a program that does not wait for it: a core meanwhile, and a slower exit
  double least_age = 0;  // of the process, so that this is a small share of its run

  // Processes start one after the other, and each context takes GPU memory.
  [[nodiscard]] constexpr StartPrice after(int other_processes) const {
    return {seconds * (1 + other_processes), in_background * (1 + other_processes),
            least_age + 2 * seconds * other_processes};
  }
};

// Loading CUDA and cuBLAS, making a context, pinning the staging memory and loading the first kernel.
inline constexpr StartPrice kGpuStart{0.6, 0.3, 3};
// Loading cuSOLVER after that, and the first kernels of a routine.
inline constexpr StartPrice kSolverStart{0.2, 0.05};

// A pool ends with its last worker, so all bear the cost of one's start, and only that one's share of the work gains.
inline constexpr double kDelayAmongRivals = 7;

enum class StartAction : std::uint8_t { none, in_background, wait };

// Any thread may use it.
class StartAccount {
 public:
  void forgo(double seconds) { forgone_ += seconds; }

  [[nodiscard]] bool has_paid_for(StartPrice price) const { return forgone_ >= price.in_background; }

  // For a call that would save so many seconds. It waits only if that alone repays the start. Otherwise the start
  // begins once earlier calls would have, since this one may be the program's last.
  [[nodiscard]] StartAction action(double saving, StartPrice price, double age) const {
    if (saving >= price.seconds) return StartAction::wait;
    return has_paid_for(price) && age >= price.least_age ? StartAction::in_background : StartAction::none;
  }

 private:
  std::atomic<double> forgone_{0};
};

}  // namespace gpublas::route
