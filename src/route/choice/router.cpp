#include "route/choice/router.h"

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

Choice Router::complete(Choice choice, bool gpu_started) {
  const PerSide<double> modelled = choice.modelled;
  const PerSide<double> trend = classes_.with(choice.broad_class, [&](const PerSide<Trend>& trends) {
    return PerSide<double>{trends.cpu.ratio(modelled.cpu), trends.gpu.ratio(modelled.gpu)};
  });
  kinds_.with(choice.kind, [&](Kind& kind) {
    const PerSide<double> expected = kind.expect(modelled, trend);
    choice.expected = expected;
    if (gpu_started) {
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

}  // namespace gpublas::route
