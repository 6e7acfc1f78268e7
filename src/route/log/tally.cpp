#include "route/log/tally.h"

#include <utility>

#include "core/once.h"
#include "core/settings.h"
#include "os/process.h"
#include "os/threads.h"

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

Stopwatch::Moment::rep ticks_now() { return Stopwatch().start().time_since_epoch().count(); }

Tally* find_or_make() {
  const os::CallerShielded shielded;
  // A process that is asked for a summary must not leave that to an ancestor that prints none.
  const bool is_reported = asks_for_summary();
  const auto [memory, is_new] =
      os::share_with_descendants(is_reported ? "gpublas-summary" : "gpublas-totals", sizeof(Tally),
                                 is_reported || is_switched_on("GPUBLAS_RECORD"));
  auto* tally = static_cast<Tally*>(memory);
  if (tally != nullptr && is_new) {
    tally->is_reported = is_reported;
    tally->owner = os::process_id();
    // A library that was loaded with this one may come before our constructor.
    tally->began = loaded_at.load() != Stopwatch::long_ago() ? loaded_at.load() : Stopwatch().start();
  }
  return known_tally = tally;
}

}  // namespace

Tally* Tally::open() {
  return once([] { return find_or_make(); });
}

Tally* Tally::opened() { return known_tally; }

void Tally::remark(std::string_view text) {
  const std::size_t hash = std::hash<std::string_view>()(text) | 1;
  for (Remark& line : remarks) {
    std::size_t known = line.hash;
    if (known == 0 && line.hash.compare_exchange_strong(known, hash)) {
      text.copy(line.text.data(), line.text.size() - 1);
      line.is_complete = true;
      return;
    }
    if (known == hash) return;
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
  return own_sampler;
}

bool Tally::is_to_report() const {
  const long process = owner;
  return is_reported && (process == 0 || process == os::process_id() || !os::is_running(process));
}

// Sums, so that the order of two threads' additions does not matter.
void Tally::enter() {
  if (threads_inside++ == 0) ticks_inside -= ticks_now();
}

void Tally::leave() {
  if (--threads_inside == 0) ticks_inside += ticks_now();
}

double Tally::seconds_inside(Reading reading) {
  const auto open_ticks = threads_inside > 0 ? ticks_now() : 0;
  const Stopwatch::Moment::duration inside(read(ticks_inside, reading, -open_ticks) + open_ticks);
  return std::chrono::duration<double>(inside).count();
}

}  // namespace gpublas::route
