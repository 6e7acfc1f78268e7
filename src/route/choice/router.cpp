#include "route/choice/router.h"

#include <bit>
#include <utility>

namespace gpublas::route {
namespace {

// The GPU must win by this much. It leaves the result out of the CPU's caches and wakes our threads, which also makes
// the CPU look slower in a trial than it is.
constexpr double kMargin = 1.1;
// The model is never this far wrong, so a side that it puts so far behind is not worth timing.
constexpr double kHopeless = 4;
// The first call of a kind is cold, so a trial has two.
constexpr int kTrialCalls = 2;

// After calls on the GPU the host's threads are asleep, and wake while ours still spin. It takes them some milliseconds
// to reach their pace, and a trial must last as long.
int cpu_trial_calls(double seconds_each) {
  constexpr double kSettlingSeconds = 8e-3;
  constexpr int kMostCalls = 64;
  return static_cast<int>(std::clamp<double>(kSettlingSeconds / seconds_each, kTrialCalls, kMostCalls));
}

class Key {
 public:
  Key& add(std::uint64_t field) {
    value_ = (value_ ^ field) * 0x100000001B3ULL + (value_ >> 29);
    return *this;
  }
  // In steps of a factor of two.
  Key& add_size(Index size) { return add(std::bit_width(static_cast<std::uint64_t>(size + size / 2))); }
  [[nodiscard]] std::uint64_t value() const { return value_ | 1; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325ULL;
};

// All of Level 3 runs at about gemm's pace. Below it, a host threads some routines and not others.
Key class_of(const gpu::Task& task) {
  const Call& call = task.call;
  Key key;
  key.add(ordinal(level(call.routine) == 3 ? Routine::gemm : call.routine)).add(ordinal(call.precision));
  for (const Role role : kRoles) key.add(ordinal(task.where[role].memory));
  // Hosts differ in speed, and so does one under a limit on its threads.
  key.add(std::bit_cast<std::uintptr_t>(call.host)).add(task.threads);
  return key.add(ordinal(call.naming)).add(task.count > 1 ? 1 : 0).add(0);
}

Key kind_of(const gpu::Task& task) {
  const Call& call = task.call;
  Key key = class_of(task);
  key.add(ordinal(call.routine)).add(ordinal(call.op_a)).add(ordinal(call.op_b)).add(ordinal(call.side));
  key.add(level(call.routine) == 1 && (call.a.ld != 1 || call.c.ld != 1) ? 1 : 0);
  key.add_size(is_lapack(call.routine) ? call.a.rows : 0);
  return key.add_size(call.c.rows).add_size(call.c.cols).add_size(call.depth()).add_size(task.count).add(0);
}

}  // namespace

// The GPU's first call of a kind may load kernels and allocate memory, so it can only improve on the model.
PerSide<double> Router::Kind::expect(PerSide<double> modelled, PerSide<double> trend) const {
  const double cpu = timings.cpu.count() > 0 ? timings.cpu.ratio() : trend.cpu;
  double gpu = timings.gpu.count() > 0 ? timings.gpu.ratio() : trend.gpu;
  if (timings.gpu.count() == 1) gpu = std::min(gpu, trend.gpu);
  return {cpu * modelled.cpu, kMargin * gpu * modelled.gpu};
}

Reason Router::Kind::choose(PerSide<double> expected, PerSide<double> modelled) {
  // Where the race is close the CPU goes first, which costs the program nothing that it would not have paid without us.
  constexpr double kLongestFirstTrial = 0.25;
  const bool gpu_ahead = expected.gpu < expected.cpu;
  if (gpu_ahead && std::cmp_less(timings.cpu.count(), cpu_trial_calls(expected.gpu)) &&
      expected.cpu < std::min(kHopeless * expected.gpu, kLongestFirstTrial))
    return Reason::cpu_trial;
  if (gpu_ahead != favours_gpu) *this = {.timings = timings, .favours_gpu = gpu_ahead};

  // The loser may have been timed at a bad moment, or never. It is tried when the winner has run long enough to dwarf
  // the loss: at first to a sixteenth, and in the end to a 256th.
  const auto [winner, loser] = std::minmax(expected.cpu, expected.gpu);
  const bool has_hope = std::min(loser, gpu_ahead ? modelled.cpu : modelled.gpu) < kHopeless * winner;
  const int trial_calls = gpu_ahead ? cpu_trial_calls(loser) : kTrialCalls;
  const double loss = trial_calls * std::max(loser - winner, winner / 4);
  if (has_hope && seconds_since_trial >= (16 << trials_lost) * loss) {
    trial_calls_left = trial_calls;
    trials_lost = std::min(trials_lost + 2, 4);
    seconds_since_trial = 0;
  }
  if (trial_calls_left > 0) {
    --trial_calls_left;
    return gpu_ahead ? Reason::cpu_trial : Reason::gpu_trial;
  }
  seconds_since_trial += winner;
  return gpu_ahead ? Reason::gpu_faster : Reason::cpu_faster;
}

Choice Router::decide(const gpu::Task& task, const Machine& machine) {
  const std::optional<double> on_gpu = gpu_seconds(task, machine.gpu);
  if (!on_gpu) return {Reason::no_gpu_memory};
  const PerSide<double> modelled{cpu_seconds(task, machine.cpu), *on_gpu};
  Choice choice{Reason::cpu_faster, kind_of(task).value(), class_of(task).value(), modelled};
  const PerSide<double> trend = classes_.with(choice.broad_class, [&](const PerSide<Trend>& trends) {
    return PerSide<double>{trends.cpu.ratio(modelled.cpu), trends.gpu.ratio(modelled.gpu)};
  });
  kinds_.with(choice.kind, [&](Kind& kind) {
    const PerSide<double> expected = kind.expect(modelled, trend);
    choice.expected = expected;
    if (machine.gpu_started) {
      choice.reason = kind.choose(expected, modelled);
      return;
    }
    choice.gpu_if_started = expected.gpu;
    if (const double saving = expected.cpu - expected.gpu; saving > 0)
      choice.reason = forgone_seconds_ + saving >= kGpuStartSeconds ? Reason::gpu_faster : Reason::start_unpaid;
  });
  return choice;
}

void Router::learn(const Choice& choice, double seconds) {
  if (choice.kind == 0) return;
  const bool on_gpu = chooses_gpu(choice.reason);
  const double modelled = on_gpu ? choice.modelled.gpu : choice.modelled.cpu;
  const Timings timings = kinds_.with(choice.kind, [&](Kind& kind) {
    Timings& own = on_gpu ? kind.timings.gpu : kind.timings.cpu;
    own.add(seconds / modelled);
    return own;
  });
  if (choice.gpu_if_started > 0) forgone_seconds_ += std::max(0.0, timings.ratio() * modelled - choice.gpu_if_started);
  if (on_gpu && timings.count() == 1) return;
  classes_.with(choice.broad_class,
                [&](PerSide<Trend>& trends) { (on_gpu ? trends.gpu : trends.cpu).add(modelled, timings.ratio()); });
}

Reason decide_by_arguments(const gpu::Task& task, const gpu::Resources& gpu) {
  // No timing will put a close call right, and the first call on the GPU pays for its start.
  constexpr double kLeastGain = 2;
  const std::optional<double> on_gpu = gpu_seconds(task, gpu);
  if (!on_gpu) return Reason::no_gpu_memory;
  return kLeastGain * *on_gpu < cpu_seconds(task, rates_of_cores(gpu::kTypicalThreads)) ? Reason::gpu_faster
                                                                                        : Reason::cpu_faster;
}

}  // namespace gpublas::route
