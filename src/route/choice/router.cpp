#include "route/choice/router.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace gpublas::route {
namespace {

// One side's threads fall asleep while the other works, and have to be woken.
constexpr double kChangeSeconds = 300e-6;
// The share of the time in calls that trials of the slower side may lose.
constexpr double kTrialShare = 0.02;
// A call may stall this long for a passing cause, as when CUDA loads a kernel.
constexpr double kLongestStall = 0.1;

}  // namespace

Choice Router::choose(const Question& call) {
  const auto cost_on = [&](Side side) { return ratio_of(call, side) * (call.modelled[side] + call.delay[side]); };
  const double cpu = cost_on(Side::cpu), gpu = cost_on(Side::gpu), gain = cpu - gpu;
  const Side faster = gain > 0 ? Side::gpu : Side::cpu, slower = gain > 0 ? Side::cpu : Side::gpu;

  // The slower side may have been timed at a bad moment, or never. It is tried more rarely if even the model puts it
  // far behind. A slow call may keep all the other callers and ranks waiting at a barrier.
  Record& kind = record_of(call.kind);
  const auto [least, most] = std::minmax(cpu, gpu);
  const double hope = least / std::clamp(call.modelled[slower], least, most);
  kind.budget = static_cast<float>(kind.budget + kTrialShare * hope * least);
  if (kind.budget >= call.callers * call.ranks * (std::max(most - least, least / 4) + 2 * kChangeSeconds)) {
    kind.budget = 0;
    kind.is_on_trial = true;
    kind.estimates[slower].samples = std::min(kind.estimates[slower].samples.load(), 1);
    return {slower == Side::gpu ? Reason::gpu_trial : Reason::cpu_trial, {cpu, gpu}};
  }

  // The side changes once the calls in a row would have paid for that.
  if (call.has_helpers) {
    credit_ = std::max(credit_ + (faster == last_side_ ? -1 : 1) * std::abs(gain), 0.0);
    if (faster != last_side_ && credit_ < kChangeSeconds)
      return {slower == Side::gpu ? Reason::gpu_is_awake : Reason::cpu_is_awake, {cpu, gpu}};
  }
  if (faster == Side::gpu) return {Reason::gpu_faster, {cpu, gpu}};
  const double on_idle_gpu = ratio_of(call, Side::gpu) * (call.modelled.gpu - call.delay.gpu);
  return {on_idle_gpu < cpu ? Reason::gpu_busy : Reason::cpu_faster, {cpu, gpu}};
}

void Router::observe(const Question& call, Side side, double seconds) {
  if (call.has_helpers && last_side_.exchange(side) != side) {
    credit_ = 0;
    seconds = std::max(seconds - kChangeSeconds / 2, seconds / 2);
  }
  // Stalls come in bunches, and must not put a side so far behind that it is hardly tried again. What a trial loses
  // beyond that delays the next.
  const Side other = side == Side::cpu ? Side::gpu : Side::cpu;
  const double prior = ratio_of(call, side), modelled = call.modelled[side];
  const double most = std::max(2 * ratio_of(call, other) * call.modelled[other], prior * modelled);
  if (Record& kind = record_of(call.kind); kind.estimates[side].samples == 1 && kind.is_on_trial.exchange(false))
    kind.budget = static_cast<float>(kind.budget - std::max(seconds - most, 0.0));
  const double sample = std::min(seconds, most) / modelled, least = (seconds - kLongestStall) / modelled;
  for (const std::uint64_t key : {call.kind, call.broad_class})
    record_of(key).estimates[side].add(sample, least, prior, call.ranks);
}

// One slow call must not condemn a side, so the second slowest of the latest is believed. Among two calls for each
// rank, that is about the slowest rank's time.
void Router::Estimate::add(double sample, double least, double prior, int ranks) {
  const int count = std::min(samples + 1, kSamplesRemembered);
  std::array<double, kSamplesRemembered> recent{sample, prior};
  std::copy_n(latest.begin(), count - 1, recent.begin() + 1);
  for (int age = 0; age < count; ++age) latest[age].store(static_cast<float>(recent[age]), std::memory_order_relaxed);
  std::partial_sort(recent.begin(), recent.begin() + 2, recent.begin() + std::clamp(count, 2, 2 * ranks),
                    std::greater());
  const double old = or_else(prior), believed = std::max(recent[1], least);
  ratio = static_cast<float>(old + (believed - old) / std::max(count - 1, 1));
  samples = count;
}

double Router::ratio_of(const Question& call, Side side) {
  return record_of(call.kind).estimates[side].or_else(record_of(call.broad_class).estimates[side].or_else(1));
}

// When all of a key's places are taken, it displaces another.
Router::Record& Router::record_of(std::uint64_t key) {
  constexpr std::size_t kWays = 4;
  const std::size_t first = key * 0x9E3779B97F4A7C15ULL >> 40;
  Record* record = nullptr;
  for (std::size_t way = 0; way < kWays && (record == nullptr || record->key != 0); ++way) {
    record = &records_[(first + way) % records_.size()];
    if (record->key == key) return *record;
  }
  record->key = key;
  record->estimates.cpu.samples = record->estimates.gpu.samples = 0;
  record->budget = 0;
  return *record;
}

}  // namespace gpublas::route
