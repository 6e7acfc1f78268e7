// The choice between CPU and GPU in automatic mode. The cost model gives two times, and the calls already served
// correct them.
#pragma once

#include <atomic>

#include "route/choice/cost_model.h"
#include "route/choice/experience.h"
#include "route/decision.h"

namespace gpublas::route {

struct Machine {
  CpuRates cpu;
  gpu::Resources gpu;
  bool gpu_started = false;
};

template <class T>
struct PerSide {
  T cpu{};
  T gpu{};
};

struct Choice {
  Reason reason;
  // The rest is for learn(), and is empty if there is nothing to learn.
  std::uint64_t kind = 0;
  std::uint64_t broad_class = 0;
  PerSide<double> modelled{};
  double gpu_if_started = 0;  // seconds; 0 once it has been
  PerSide<double> expected{};
};

// Any thread may use it.
class Router {
 public:
  // The GPU is chosen before it has started only once the time that it would have saved so far, this call included,
  // pays for the start. So a short program never loads CUDA, and no program loses more than about one start.
  Choice decide(const gpu::Task& task, const Machine& machine);
  // The task ran as chosen.
  void learn(const Choice& choice, double seconds);

 private:
  // Calls of one routine whose sizes are alike.
  struct Kind {
    PerSide<Timings> timings;
    bool favours_gpu = false;
    int trial_calls_left = 0;
    int trials_lost = 0;
    double seconds_since_trial = 0;

    [[nodiscard]] PerSide<double> expect(PerSide<double> modelled, PerSide<double> trend) const;
    Reason choose(PerSide<double> expected, PerSide<double> modelled);
  };

  Memo<Kind, 11> kinds_;
  Memo<PerSide<Trend>, 8> classes_;
  std::atomic<double> forgone_seconds_{0};
};

// For GPUBLAS_REPRODUCIBLE: nothing that is measured, and nothing that came before, has a say.
Reason decide_by_arguments(const gpu::Task& task, const gpu::Resources& gpu);

}  // namespace gpublas::route
