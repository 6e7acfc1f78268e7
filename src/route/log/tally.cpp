#include "route/log/tally.h"

#include <cmath>
#include <limits>
#include <utility>

#include "core/counters.h"
#include "core/once.h"
#include "core/settings.h"
#include "os/process.h"
#include "os/thread_clock.h"
#include "os/threads.h"
#include "route/shared_gpu/lease.h"

namespace gpublas::route {
namespace {

constinit std::atomic<Tally*> known_tally{nullptr};
constinit std::atomic<bool> has_signed_in{false};
constinit std::atomic<Stopwatch::Moment> loaded_at{Stopwatch::long_ago()};
thread_local bool has_sought_sampler = false;

[[gnu::constructor]] void note_beginning_of_run() {
  loaded_at = Stopwatch().start();
  os::on_fork(nullptr, nullptr, [] {
    has_signed_in = false;
    own_sampler = nullptr;
    has_sought_sampler = false;
  });
}

// This thread's sums on the critical paths.
thread_local double own_inside = 0, own_within_reach = 0;

// Since this thread last asked. To a new thread it is for ever.
double seconds_asleep() {
  thread_local double earlier = -std::numeric_limits<double>::infinity();
  const double so_far = Stopwatch(Stopwatch::long_ago()).seconds() - os::cpu_seconds_of_thread();
  return so_far - std::exchange(earlier, so_far);
}

double unreported(CriticalPath& path, Reading reading) {
  const double longest = path.longest;
  return longest - read(path.reported, reading, longest);
}

// Null if the thread has no sampler.
Tally::OpenCall* open_call_of_this_thread(Tally& tally) {
  const Sampler* sampler = tally.sampler_of_this_thread();
  return sampler != nullptr ? &tally.open_calls[sampler - tally.samplers.data()] : nullptr;
}

// A call that is long enough to matter here is one that a GPU could take. Doing this again changes nothing.
void put_on_paths(Tally& tally, const Tally::OpenCall& call) {
  raise_to(tally.inside.longest, call.inside + call.seconds());
  raise_to(tally.within_reach.longest, call.within_reach + call.seconds());
}

Tally* find_or_make() {
  const os::CallerShielded shielded;
  // A process that is asked for a summary must not leave that to an ancestor that prints none.
  const bool wants_report = asks_for_summary();
  const int ranks = read_ranks().count;
  const auto [memory, origin] = os::share_in_job(
      wants_report ? "gpublas-summary" : "gpublas-totals", sizeof(Tally),
      {.ancestors = wants_report || is_switched_on("GPUBLAS_RECORD"), .siblings = wants_report && ranks > 1});
  auto* tally = static_cast<Tally*>(memory);
  if (tally == nullptr) return nullptr;
  if (origin != os::SharedMemory::ancestor) {
    tally->wants_report = wants_report;
    tally->owners[tally->owners_taken++ % tally->owners.size()] = os::process_id();
  }
  if (origin == os::SharedMemory::made) {
    // A library that was loaded with this one may come before our constructor.
    tally->began = loaded_at.load() != Stopwatch::long_ago() ? loaded_at.load() : Stopwatch().start();
  }
  return known_tally = tally;
}

}  // namespace

void TypicalSizes::add(const Sizes& sizes, double seconds) {
  constexpr double kClockTick = 1e-9;
  const double own_weight = std::max(seconds, kClockTick);
  weight += own_weight;
  for (std::size_t position = 0; const Size& size : sizes.all())
    logarithms[position++] += own_weight * std::log(static_cast<double>(std::max<Index>(size.value, 1)));
}

std::vector<Size> TypicalSizes::of(Routine routine, Reading reading) {
  std::vector<Size> typical;
  const double total = read(weight, reading);
  if (total <= 0) return typical;
  const Sizes names = Sizes::named_for(routine);
  for (std::size_t position = 0; const Size& size : names.all()) {
    const double mean = std::exp(read(logarithms[position++], reading) / total);
    // These integers are options, whose mean says nothing.
    if (size.name != "isgn" && size.name != "itype") typical.push_back({size.name, std::llround(mean)});
  }
  return typical;
}

double Tally::OpenCall::seconds() const {
  return std::max(std::chrono::duration<double>(last_seen.load() - began.load()).count(), 0.0);
}

Tally* Tally::open() {
  return once([] { return find_or_make(); });
}

Tally* Tally::opened() { return known_tally; }

bool Tally::Remark::take(std::string_view wanted) {
  const std::size_t wanted_hash = std::hash<std::string_view>()(wanted) | 1;
  std::size_t known = hash;
  if (known != 0 || !hash.compare_exchange_strong(known, wanted_hash)) return known == wanted_hash;
  wanted.copy(text.data(), text.size() - 1);
  return is_complete = true;
}

void Tally::remark(std::string_view text) {
  for (Remark& line : remarks) {
    if (line.take(text)) return;
  }
}

void Tally::sign_in() {
  if (!has_signed_in && !has_signed_in.exchange(true)) ++processes;
}

// Once all have been taken, a thread carries on that of one which has ended.
Sampler* Tally::sampler_of_this_thread() {
  if (own_sampler != nullptr || std::exchange(has_sought_sampler, true)) return own_sampler;
  const os::CallerShielded shielded;
  for (std::size_t tries = 0; tries < samplers.size() && own_sampler == nullptr; ++tries) {
    Sampler& sampler = samplers[samplers_taken++ % samplers.size()];
    long thread = sampler.thread;
    if ((thread == 0 || !os::is_running(thread)) && sampler.thread.compare_exchange_strong(thread, os::thread_id()))
      own_sampler = &sampler;
  }
  // The earlier thread may have been killed in a call.
  if (own_sampler != nullptr) open_calls[own_sampler - samplers.data()].exists = false;
  return own_sampler;
}

bool Tally::is_owned_here() const {
  return std::ranges::any_of(owners, [self = os::process_id()](long owner) { return owner == self; });
}

bool Tally::leave_as_last() {
  const long self = os::process_id();
  for (std::atomic<long>& owner : owners) {
    if (owner == self) owner = 0;
  }
  return wants_report && std::ranges::none_of(owners, [](long owner) { return owner != 0 && os::is_running(owner); });
}

void Tally::note_state_of_gpu() {
  if (shared_gpu::started()) has_started_gpu = true;
  if (const char* cause = shared_gpu::why_unusable()) why_no_gpu.take(cause);
  raise_to(most_bytes_up, Counters::total(GPUBLAS_BYTES_UPLOADED));
  raise_to(most_bytes_down, Counters::total(GPUBLAS_BYTES_DOWNLOADED));
}

void Tally::enter() {
  catch_up();
  OpenCall* call = open_call_of_this_thread(*this);
  if (call == nullptr) return;
  call->began = Stopwatch().start();
  call->inside = own_inside;
  call->within_reach = own_within_reach;
  call->exists = true;
}

void Tally::leave() {
  if (OpenCall* call = open_call_of_this_thread(*this)) call->exists = false;
  // What it has slept within the call is counted already.
  seconds_asleep();
}

void Tally::catch_up() {
  const double seconds = seconds_asleep();
  inside.catch_up(own_inside, seconds);
  within_reach.catch_up(own_within_reach, seconds);
}

void Tally::add_call(double seconds, bool is_within_reach) {
  inside.extend(own_inside, seconds);
  if (is_within_reach) within_reach.extend(own_within_reach, seconds);
}

void Tally::watch_open_calls() {
  for (std::size_t number = 0; number < std::min(samplers_taken.load(), kMostThreads); ++number) {
    OpenCall& call = open_calls[number];
    if (!call.exists) continue;
    if (os::is_running(samplers[number].thread)) {
      call.last_seen = Stopwatch().start();
    } else {
      put_on_paths(*this, call);
    }
  }
}

std::pair<int, double> Tally::count_open_calls(Reading reading) {
  watch_open_calls();
  int calls = 0;
  double seconds = 0;
  for (OpenCall& call : open_calls) {
    if (!read(call.exists, reading)) continue;
    put_on_paths(*this, call);
    ++calls;
    seconds += call.seconds();
  }
  return {calls, seconds};
}

double Tally::seconds_inside(Reading reading) { return unreported(inside, reading); }

double Tally::seconds_within_reach(Reading reading) { return unreported(within_reach, reading); }

}  // namespace gpublas::route
