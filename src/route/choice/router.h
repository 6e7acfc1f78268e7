// The choice between CPU and GPU in automatic mode. The cost model gives two times, and the calls already served
// correct them.
#pragma once

#include "route/choice/cost_model.h"
#include "route/choice/experience.h"
#include "route/choice/host_awake.h"
#include "route/choice/kinds.h"
#include "route/choice/second_chance.h"
#include "route/decision.h"

namespace gpublas::route {

struct Machine {
  CpuRates cpu;
  gpu::Resources gpu;
  bool gpu_ready = false;           // for this routine
  int callers = 1;                  // threads that are making such calls, this one included
  int cores = 1;                    // that they share
  double now = 0;                   // seconds
  bool has_loaded_kernels = false;  // most of this routine's kernels are loaded
  bool host_spins = true;           // its idle threads cannot be put to sleep
};

template <class T>
struct PerSide {
  T cpu{};
  T gpu{};
};

// Among several callers, its times are those by which a call delays them all: what counts is their throughput.
struct Choice {
  Reason reason;
  // The rest is empty unless the router has chosen.
  std::uint64_t kind = 0;
  std::uint64_t broad_class = 0;
  PerSide<double> modelled{};
  PerSide<double> expected{};
  int callers = 1;
  double abreast = 1;  // calls for which the CPU has room at one time
  bool host_spins = true;

  // For how long the caller can wait for the GPU, and still end sooner than if it shared the CPU with the others.
  [[nodiscard]] double patience() const { return callers * expected.cpu - expected.gpu; }
};

// Any thread may use it.
class Router {
 public:
  // A call that would gain from a GPU that is not ready gets Reason::start_unpaid.
  Choice decide(const auto& task, const Machine& machine) {
    const double abreast = std::clamp<double>(1.0 * machine.cores / cpu_threads(task, machine.cpu), 1, machine.callers);
    gpu::Resources resources = machine.gpu;
    // Callers that wait for the GPU help with the copying.
    resources.threads = std::max(resources.threads, std::min(machine.callers, machine.cores));
    const std::optional<double> on_gpu = gpu_seconds(task, resources);
    if (!on_gpu) return {Reason::no_gpu_memory};
    const bool is_crowded = machine.callers > 1;
    return complete({.reason = Reason::cpu_faster,
                     .kind = in_company(kind_of(task), is_crowded),
                     .broad_class = in_company(class_of(task), is_crowded),
                     .modelled = {cpu_seconds(task, machine.cpu) / abreast, *on_gpu},
                     .callers = machine.callers,
                     .abreast = abreast,
                     .host_spins = machine.host_spins},
                    machine, first_use_seconds(task, machine.has_loaded_kernels));
  }
  // The task ran on the side that the reason names, which `sharers` calls were using. Returns what it would have saved
  // on a GPU that was not ready.
  double learn(const Choice& choice, double seconds, int sharers = 1);

 private:
  // Calls of one routine, and for the BLAS of its kin, whatever their sizes.
  struct Class {
    PerSide<Trend> trends;
    bool has_used_gpu = false;
    double forgone_seconds = 0;  // for want of that
    double last_cpu_ratio = 0;

    void add_cpu_timing(double modelled, double ratio);
  };

  // Calls of one routine whose sizes are alike.
  struct Kind {
    PerSide<Timings> timings;
    bool favours_gpu = false;
    Index calls_in_favour = 0;
    int trial_calls_left = 0;
    int trials_lost = 0;
    int trials_lost_before = 0;  // the present side came into favour
    double seconds_since_trial = 0;
    double lead_of_last_winner = 0;  // the GPU's, by the model, in the last call that it was expected to win
    int lesser_calls = 0;            // since then
    SecondChance::Debt debt{};

    [[nodiscard]] double ratio(bool of_gpu) const;
    [[nodiscard]] PerSide<double> expect(PerSide<double> modelled, const Class& broad) const;
    [[nodiscard]] bool begins_on_cpu(const Choice& choice, const Class& broad) const;
    bool stays_as_lesser_call(const Choice& choice);
    void favour(bool gpu);
    Reason choose(const Choice& choice);
  };

  Choice complete(Choice choice, const Machine& machine, double first_use);

  Memo<Kind, 11> kinds_;
  Memo<Class, 8> classes_;
  SecondChance second_chance_;
  HostAwake host_awake_;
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
