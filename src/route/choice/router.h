// The choice between CPU and GPU in automatic mode. The cost model gives two times, and the calls already served
// correct them.
#pragma once

#include <atomic>

#include "route/choice/cost_model.h"
#include "route/choice/experience.h"
#include "route/choice/kinds.h"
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
  Choice decide(const auto& task, const Machine& machine) {
    const std::optional<double> on_gpu = gpu_seconds(task, machine.gpu);
    if (!on_gpu) return {Reason::no_gpu_memory};
    const PerSide<double> modelled{cpu_seconds(task, machine.cpu), *on_gpu};
    return complete({Reason::cpu_faster, kind_of(task), class_of(task), modelled}, machine.gpu_started);
  }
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

  Choice complete(Choice choice, bool gpu_started);

  Memo<Kind, 11> kinds_;
  Memo<PerSide<Trend>, 8> classes_;
  std::atomic<double> forgone_seconds_{0};
};

// For GPUBLAS_REPRODUCIBLE: nothing that is measured, and nothing that came before, has a say.
template <class Task>
Reason decide_by_arguments(const Task& task, const gpu::Resources& gpu) {
  // No timing will put a close call right, and the first call on the GPU pays for its start.
  constexpr double kLeastGain = 2;
  const std::optional<double> on_gpu = gpu_seconds(task, gpu);
  if (!on_gpu) return Reason::no_gpu_memory;
  const double on_cpu = cpu_seconds(task, rates_of_cores(gpu::kTypicalThreads));
  return kLeastGain * *on_gpu < on_cpu ? Reason::gpu_faster : Reason::cpu_faster;
}

}  // namespace gpublas::route
