#include "cpu/parallel.h"

#include <array>
#include <atomic>
#include <cfenv>
#include <new>
#include <utility>

#include "core/once.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "os/process.h"
#include "os/threads.h"

namespace gpublas::cpu {
namespace {

constexpr int kMostWorkers = 255;

// Lives on its caller's stack.
struct Job {  // NOLINT(clang-analyzer-optin.performance.Padding): the counters have cache lines of their own
  void (*run)(const void* body, Index part);
  const void* body;
  Index parts;
  os::FloatMode float_mode{};  // the caller's
  alignas(64) std::atomic<Index> next_part{0};
  alignas(64) std::atomic<int> finished_workers{0};
  std::atomic<int> float_exceptions{0};  // those that the workers have raised

  void run_from(Index part) {
    for (; part < parts; part = take()) run(body, part);
  }
  // The first test spares the cache line when every thread was given its one part.
  Index take() { return next_part.load(std::memory_order_relaxed) < parts ? next_part.fetch_add(1) : parts; }
};

// A job and the part to begin with, for one worker. Whoever swaps it out of the worker's mailbox owns that part.
struct Offer {
  Job* job;
  int part;
  int worker;
};

class alignas(128) Worker {
 public:
  // False if the worker is busy.
  bool post(Offer& offer) {
    Offer* empty = nullptr;
    if (!mailbox_.compare_exchange_strong(empty, &offer)) return false;
    if (asleep_ != 0 && asleep_.exchange(0) != 0) os::wake_sleepers(asleep_);
    return true;
  }

  // False if the worker has taken the offer.
  bool withdraw(Offer& offer) {
    Offer* posted = &offer;
    return mailbox_.load(std::memory_order_relaxed) == posted && mailbox_.compare_exchange_strong(posted, nullptr);
  }

  [[noreturn]] void serve() {
    for (Offer busy{};;) {
      std::feclearexcept(FE_ALL_EXCEPT);
      Offer* offer = await_offer();
      if (!mailbox_.compare_exchange_strong(offer, &busy)) continue;
      Job& job = *offer->job;
      os::set_float_mode(job.float_mode);
      job.run_from(offer->part);
      job.float_exceptions.fetch_or(std::fetestexcept(FE_ALL_EXCEPT), std::memory_order_relaxed);
      // In this order, so that the caller's next job finds this worker idle.
      mailbox_.store(nullptr, std::memory_order_release);
      job.finished_workers.fetch_add(1, std::memory_order_release);
    }
  }

 private:
  Offer* await_offer() {
    for (;;) {
      Offer* offer = nullptr;
      for (const Stopwatch idle; idle.seconds() < os::kSpinSeconds;) {
        if (os::poll_briefly([&] { return (offer = mailbox_.load(std::memory_order_relaxed)) != nullptr; }))
          return offer;
      }
      asleep_ = 1;
      if (mailbox_ == nullptr) os::sleep_while(asleep_, 1);
      asleep_ = 0;
    }
  }

  std::atomic<Offer*> mailbox_{nullptr};
  os::Word asleep_{0};
};

// Never destroyed: its threads serve until the process ends.
struct Team {
  std::array<Worker, kMostWorkers> workers;
  std::atomic<int> size{0};
};

constinit std::atomic<Team*> shared_team{nullptr};
constinit std::atomic<int> thread_limit{0};
thread_local int limit_of_call = 0;

// Null if there is no memory.
Team* team() {
  Team* existing = shared_team.load(std::memory_order_acquire);
  if (existing != nullptr) return existing;
  // A forked child has none of the threads, and starts its own.
  const bool watched = once([] { return os::on_fork(nullptr, nullptr, [] { shared_team = nullptr; }); });
  Team* fresh = watched ? new (std::nothrow) Team : nullptr;
  if (fresh == nullptr || !shared_team.compare_exchange_strong(existing, fresh)) {
    delete fresh;
    return existing;
  }
  std::vector<std::thread> threads = os::start_threads(std::min(configured_threads() - 1, kMostWorkers),
                                                       [fresh](int i) { fresh->workers[i].serve(); });
  for (std::thread& thread : threads) thread.detach();
  fresh->size = static_cast<int>(threads.size());
  return fresh;
}

}  // namespace

int most_threads() {
  int most = std::min(configured_threads(), kMostWorkers + 1);
  for (const int limit : {thread_limit.load(std::memory_order_relaxed), limit_of_call})
    most = limit > 0 ? std::min(limit, most) : most;
  return most;
}

ThreadLimit::ThreadLimit(int count) : outer_(std::exchange(limit_of_call, count)) {}
ThreadLimit::~ThreadLimit() { limit_of_call = outer_; }

void limit_threads(int count) { thread_limit = count; }

void detail::run_parts(Index parts, int threads, void (*run)(const void*, Index), const void* body) {
  Team* const crew = team();
  const int size = crew != nullptr ? crew->size.load() : 0;
  // Parts 1 to `reserved` are set aside for workers, and the rest go to whoever is free first.
  const int reserved = static_cast<int>(std::min<Index>({parts - 1, threads - 1, size}));
  Job job{.run = run, .body = body, .parts = parts, .next_part = reserved + 1};
  os::get_float_mode(job.float_mode);
  std::array<Offer, kMostWorkers> offers;
  int posted = 0;
  int kept = reserved;
  const auto recruit = [&] {
    for (int worker = 0; worker < size && posted < kept; ++worker) {
      offers[posted] = {&job, posted + 1, worker};
      if (crew->workers[worker].post(offers[posted])) ++posted;
    }
  };

  recruit();
  job.run_from(0);
  // Workers that were busy with another caller may have come free in the meantime.
  while (posted < kept) {
    const Index own = kept--;
    recruit();
    run(body, own);
  }
  int accepted = posted;
  for (int i = posted - 1; i >= 0; --i) {
    if (!crew->workers[offers[i].worker].withdraw(offers[i])) continue;
    run(body, offers[i].part);
    --accepted;
  }
  while (!os::poll_briefly([&] { return job.finished_workers.load(std::memory_order_acquire) == accepted; })) continue;
  const int raised = job.float_exceptions.load(std::memory_order_relaxed) & ~std::fetestexcept(FE_ALL_EXCEPT);
  if (raised != 0) std::feraiseexcept(raised);
}

}  // namespace gpublas::cpu
