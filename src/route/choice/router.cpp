#include "route/choice/router.h"

#include <utility>

namespace gpublas::route {
namespace {

// The GPU must win by this much. It leaves the result out of the CPU's caches and wakes our threads, which also makes
// the CPU look slower in a trial than it is.
constexpr double kMargin = 1.1;
// A side that leads by this much is unlikely to be overtaken.
constexpr double kClearLead = 1.5;
// The model is never this far wrong, so a side that it puts so far behind is not worth timing.
constexpr double kHopeless = 4;
// The first call of a kind is cold, so a trial has two.
constexpr int kTrialCalls = 2;
// A host whose threads have been asleep needs more.
constexpr int kSettlingCalls = 8;
// A side that stays in favour for fewer calls has won its trial by luck.
constexpr int kShortestReign = 16;

// A short call that the CPU ought to win, but for sleeping threads.
bool hangs_on_waking(const Choice& choice) {
  constexpr double kShortCall = 1e-3;
  return choice.modelled.cpu < choice.expected.gpu && choice.expected.gpu < kShortCall;
}

// After calls on the GPU the host's threads are asleep, and wake while ours still spin. It takes them some milliseconds
// to reach their pace, and a trial must last as long.
int cpu_trial_calls(const Choice& choice) {
  constexpr double kSettlingSeconds = 8e-3;
  constexpr int kMostCalls = 64;
  const int least = hangs_on_waking(choice) ? kSettlingCalls : kTrialCalls;
  return static_cast<int>(std::clamp<double>(kSettlingSeconds / choice.expected.cpu, least, kMostCalls));
}

}  // namespace

// One call that stalled must not make a larger one wait for the GPU's start, so a great ratio needs a second witness.
void Router::Class::add_cpu_timing(double modelled, double ratio) {
  constexpr double kPlausible = 8;
  trends.cpu.add(modelled, std::min(ratio, std::max(kPlausible, std::exchange(last_cpu_ratio, ratio))));
}

// A GPU that is in use answers for its usual time, with the waits for other processes and for cores. Otherwise it has
// only had trials, which begin cold. What disturbs the CPU would disturb our copying too.
double Router::Kind::ratio(bool of_gpu) const {
  if (!of_gpu) return timings.cpu.best();
  return favours_gpu ? timings.gpu.usual() : timings.gpu.best();
}

// The GPU's first call of a kind may load kernels and allocate memory, so it can only improve on the model.
PerSide<double> Router::Kind::expect(PerSide<double> modelled, const Class& broad) const {
  const double trend_of_gpu = broad.trends.gpu.ratio(modelled.gpu);
  const double cpu = timings.cpu.count() > 0 ? ratio(false) : broad.trends.cpu.ratio(modelled.cpu);
  double gpu = timings.gpu.count() > 0 ? ratio(true) : trend_of_gpu;
  if (timings.gpu.count() == 1) gpu = std::min(gpu, trend_of_gpu);
  return {cpu * modelled.cpu, kMargin * gpu * modelled.gpu};
}

// Where the race is close the CPU goes first, which costs the program nothing that it would not have paid without us.
bool Router::Kind::begins_on_cpu(const Choice& choice, const Class& broad) const {
  constexpr double kLongestFirstTrial = 0.25;
  const auto [cpu, gpu] = choice.expected;
  const auto calls = static_cast<double>(timings.cpu.count());
  if (gpu >= cpu) return false;
  // The host's first calls can take a hundred times as long as the rest.
  if (choice.modelled.cpu < gpu) return calls < kSettlingCalls && (calls + 1) * cpu < kLongestFirstTrial;
  const bool is_sure = calls > 0 || broad.trends.cpu.trust(choice.modelled.cpu) == 1;
  return calls < kTrialCalls && cpu < std::min((is_sure ? kClearLead : kHopeless) * gpu, kLongestFirstTrial);
}

// Calls of one kind can lie on both sides of the crossover. If each changed the side in favour, the GPU would keep its
// best timing for ever.
bool Router::Kind::stays_as_lesser_call(const Choice& choice) {
  const double lead = choice.modelled.cpu / choice.modelled.gpu;
  if (choice.expected.gpu >= choice.expected.cpu) return lead < lead_of_last_winner && ++lesser_calls <= kShortestReign;
  lead_of_last_winner = lead;
  lesser_calls = 0;
  return false;
}

// The GPU keeps the figure by which it was judged, or the change of role would undo the judgement.
void Router::Kind::favour(bool gpu) {
  if (gpu == favours_gpu) return;
  if (timings.gpu.count() > 0) timings.gpu.reduce_to(ratio(true));
  *this = {.timings = timings,
           .favours_gpu = gpu,
           .trials_lost = calls_in_favour < kShortestReign ? trials_lost_before : 0,
           .trials_lost_before = trials_lost,
           .lead_of_last_winner = gpu ? lead_of_last_winner : 0,
           .debt = debt};
}

// The loser may have been timed at a bad moment, or never. It is tried when the winner has run long enough to dwarf
// the loss: at first to a sixteenth, and in the end to a 256th.
Reason Router::Kind::choose(const Choice& choice) {
  // A trial of the CPU sets the host's threads spinning, which slows the GPU's next calls.
  constexpr double kLossToSpinning = 0.05;
  const auto [winner, loser] = std::minmax(choice.expected.cpu, choice.expected.gpu);
  const bool has_hope = std::min(loser, favours_gpu ? choice.modelled.cpu : choice.modelled.gpu) < kHopeless * winner;
  // Timings that put the CPU behind, against the model, may stem from a moment when its cores were taken.
  const bool is_suspect = favours_gpu && choice.modelled.cpu < winner;
  const int trial_calls = favours_gpu ? cpu_trial_calls(choice) : kTrialCalls;
  const double feared = is_suspect && trials_lost == 0 ? std::min(loser, kHopeless * choice.modelled.cpu) : loser;
  double loss = trial_calls * std::max(feared - winner, winner / 4);
  if (favours_gpu && std::min(loser, choice.modelled.cpu) > kClearLead * winner) loss += kLossToSpinning;
  if (has_hope && seconds_since_trial >= (16 << trials_lost) * loss) {
    trial_calls_left = trial_calls;
    trials_lost = std::min(trials_lost + 2, 4);
    seconds_since_trial = 0;
  }
  if (trial_calls_left > 0) {
    // A cold start does not put the CPU that far behind.
    trial_calls_left = favours_gpu && !is_suspect && trial_calls == kTrialCalls && loser > kHopeless * winner
                           ? 0
                           : trial_calls_left - 1;
    return favours_gpu ? Reason::cpu_trial : Reason::gpu_trial;
  }
  ++calls_in_favour;
  seconds_since_trial += winner;
  return favours_gpu ? Reason::gpu_faster : Reason::cpu_faster;
}

Choice Router::complete(Choice choice, const Machine& machine, double first_use) {
  const Class broad = classes_.with(choice.broad_class, [](const Class& known) { return known; });
  choice.reason = kinds_.with(choice.kind, [&](Kind& kind) {
    choice.expected = kind.expect(choice.modelled, broad);
    const auto [cpu, gpu] = choice.expected;
    if (!machine.gpu_ready) return gpu < cpu ? Reason::start_unpaid : Reason::cpu_faster;
    if (!broad.has_used_gpu && first_use > 0 && broad.forgone_seconds + choice.callers * (cpu - gpu) < first_use)
      return gpu < cpu ? Reason::first_use_unpaid : Reason::cpu_faster;
    // A trial of the CPU would spoil another kind's chance.
    const bool may_try_cpu = !second_chance_.is_open(machine.now);
    if (may_try_cpu && kind.begins_on_cpu(choice, broad)) return Reason::cpu_trial;
    if (kind.stays_as_lesser_call(choice)) return Reason::cpu_faster;
    kind.favour(gpu < cpu);
    if (kind.favours_gpu && !may_try_cpu) return Reason::gpu_faster;
    const bool is_doubted = gpu >= cpu && kMargin * choice.modelled.gpu < cpu && cpu < SecondChance::kLongestCall;
    if (!is_doubted || !second_chance_.admits(kind.debt, machine.now)) return kind.choose(choice);
    choice.expected.gpu = choice.modelled.gpu;
    return Reason::gpu_trial;
  });
  if (!machine.gpu_ready || machine.cpu.threads == 1 || choice.callers > 1) return choice;
  if (hangs_on_waking(choice)) choice.reason = host_awake_.escort(choice.reason);
  if (!machine.host_spins && (broad.has_used_gpu || first_use == 0))
    choice.reason = host_awake_.review(choice.reason, choice.expected.cpu - choice.expected.gpu);
  return choice;
}

double Router::learn(const Choice& choice, double seconds, int sharers) {
  if (choice.kind == 0) return 0;
  const bool on_gpu = chooses_gpu(choice.reason);
  seconds /= std::max<double>(sharers, on_gpu ? 1 : choice.abreast);
  const double modelled = on_gpu ? choice.modelled.gpu : choice.modelled.cpu;
  const auto [count, ratio] = kinds_.with(choice.kind, [&](Kind& kind) {
    Timings& own = on_gpu ? kind.timings.gpu : kind.timings.cpu;
    own.add(seconds / modelled);
    if (on_gpu) second_chance_.charge(kind.debt, kMargin * seconds - choice.expected.cpu, choice.host_spins);
    second_chance_.forgive(kind.debt, seconds);
    return std::pair(own.count(), kind.ratio(on_gpu));
  });
  const bool was_unready = choice.reason == Reason::start_unpaid || choice.reason == Reason::first_use_unpaid;
  const double forgone = was_unready ? std::max(0.0, ratio * modelled - choice.expected.gpu) : 0;
  const bool is_cold = on_gpu && count == 1;
  classes_.with(choice.broad_class, [&, timed = ratio](Class& broad) {
    broad.has_used_gpu |= on_gpu;
    broad.forgone_seconds += forgone;
    if (on_gpu && !is_cold) broad.trends.gpu.add(modelled, timed);
    if (!on_gpu) broad.add_cpu_timing(modelled, timed);
  });
  return forgone;
}

}  // namespace gpublas::route
