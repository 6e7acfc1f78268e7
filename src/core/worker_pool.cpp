#include "core/worker_pool.h"

#include <cfenv>
#include <new>

#include "core/once.h"
#include "core/settings.h"
#include "core/stopwatch.h"
#include "os/process.h"

namespace gpublas {
namespace {

constinit std::atomic<WorkerPool*> shared_pool{nullptr};

// A forked child has none of the threads, and starts its own.
bool child_forgets_pool() {
  return once([] { return os::on_fork(nullptr, nullptr, [] { shared_pool = nullptr; }); });
}

// Registering later could wait for a fork that is waiting for us.
[[gnu::constructor]] void register_pool_for_forks() { child_forgets_pool(); }

}  // namespace

// Lives on its caller's stack.
struct WorkerPool::Job {  // NOLINT(clang-analyzer-optin.performance.Padding): the counters have their own cache lines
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
struct WorkerPool::Offer {
  Job* job;
  int part;
  int worker;
};

bool WorkerPool::Worker::post(Offer& offer) {
  Offer* empty = nullptr;
  if (!mailbox.compare_exchange_strong(empty, &offer)) return false;
  wake();
  return true;
}

bool WorkerPool::Worker::withdraw(Offer& offer) {
  Offer* posted = &offer;
  return mailbox.load(std::memory_order_relaxed) == posted && mailbox.compare_exchange_strong(posted, nullptr);
}

void WorkerPool::Worker::take_offer() {
  static constinit Offer busy{};
  Offer* offer = mailbox.load(std::memory_order_relaxed);
  if (offer == nullptr || !mailbox.compare_exchange_strong(offer, &busy)) return;
  Job& job = *offer->job;
  os::set_float_mode(job.float_mode);
  job.run_from(offer->part);
  job.float_exceptions.fetch_or(std::fetestexcept(FE_ALL_EXCEPT), std::memory_order_relaxed);
  // In this order, so that the caller's next job finds this worker idle.
  mailbox.store(nullptr, std::memory_order_release);
  job.finished_workers.fetch_add(1, std::memory_order_release);
  std::fesetenv(FE_DFL_ENV);
}

void WorkerPool::Worker::wake() {
  if (asleep != 0 && asleep.exchange(0) != 0) os::wake_sleepers(asleep);
}

WorkerPool* WorkerPool::shared() {
  WorkerPool* existing = shared_pool.load(std::memory_order_acquire);
  if (existing != nullptr) return existing;
  WorkerPool* fresh = child_forgets_pool() ? new (std::nothrow) WorkerPool(0) : nullptr;
  if (fresh == nullptr || !shared_pool.compare_exchange_strong(existing, fresh)) {
    delete fresh;
    return existing;
  }
  fresh->start(configured_threads() - 1);
  for (const os::Thread& thread : fresh->threads_) thread.detach();
  return fresh;
}

WorkerPool* WorkerPool::shared_if_started() { return shared_pool.load(std::memory_order_acquire); }

void WorkerPool::start(int workers) {
  threads_ = os::start_threads(std::min(workers, kMostWorkers), [this](int number) { serve(number); });
  size_ = static_cast<int>(threads_.size());
}

WorkerPool::~WorkerPool() {
  stopping_ = true;
  for (int number = 0; number < size_; ++number) workers_[number].wake();
  for (const os::Thread& thread : threads_) thread.join();
}

void WorkerPool::serve(int number) noexcept {
  std::fesetenv(FE_DFL_ENV);
  while (!stopping_) {
    await_work(number);
    workers_[number].take_offer();
    // Exceptions that a copy has raised must not reach the caller of the next job.
    if (number < allowed_ && help()) std::feclearexcept(FE_ALL_EXCEPT);
  }
}

void WorkerPool::await_work(int number) noexcept {
  Worker& own = workers_[number];
  const auto has_work = [&] { return own.mailbox != nullptr || (number < allowed_ && has_backlog()) || stopping_; };
  if (has_work()) return;
  for (const Stopwatch idle; idle.seconds() < os::kSpinSeconds && !resting_;) {
    if (os::poll_briefly(has_work)) return;
  }
  own.asleep = 1;
  someone_sleeps_ = true;
  if (!has_work()) os::sleep_while(own.asleep, 1);
  own.asleep = 0;
}

void WorkerPool::limit(int count) {
  if (allowed_ != count && allowed_.exchange(count) < count) someone_sleeps_ = true;
}

void WorkerPool::rest() {
  constexpr double kPatience = 60e-6;
  const auto all_sleep = [this] {
    return std::all_of(workers_.begin(), workers_.begin() + size_, [](const Worker& each) { return each.asleep != 0; });
  };
  if (all_sleep()) return;
  resting_ = true;
  for (const Stopwatch waiting; !os::poll_briefly(all_sleep) && waiting.seconds() < kPatience;) continue;
  resting_ = false;
}

void WorkerPool::submit(Work& work, Index pieces) noexcept { enqueue(work, 0, pieces); }
void WorkerPool::submit_piece(Work& work, Index piece) noexcept { enqueue(work, piece, 1); }

void WorkerPool::enqueue(Work& work, Index first, Index count) noexcept {
  work.pending_.fetch_add(count, std::memory_order_relaxed);
  for (Index piece = first; piece < first + count; ++piece) {
    if (!queue_.push({&work, piece})) run({&work, piece});
  }
  if (!someone_sleeps_ || !someone_sleeps_.exchange(false)) return;
  for (int number = 0; number < workers(); ++number) workers_[number].wake();
}

bool WorkerPool::help() noexcept {
  const std::optional<Piece> piece = queue_.pop();
  if (piece) run(*piece);
  return piece.has_value();
}

void WorkerPool::finish(const Work& work) noexcept {
  while (!work.done()) {
    if (!help()) std::this_thread::yield();
  }
}

void WorkerPool::run(Piece piece) noexcept {
  piece.work->run(piece.number);
  piece.work->pending_.fetch_sub(1, std::memory_order_release);
}

void WorkerPool::fork_and_join(Index parts, int threads, void (*run_part)(const void*, Index), const void* body) {
  const int size = size_;
  // Parts 1 to `reserved` are set aside for workers, and the rest go to whoever is free first.
  const int reserved = static_cast<int>(std::min<Index>({parts - 1, threads - 1, size}));
  Job job{.run = run_part, .body = body, .parts = parts, .next_part = reserved + 1};
  os::get_float_mode(job.float_mode);
  std::array<Offer, kMostWorkers> offers;
  int posted = 0;
  int kept = reserved;
  const auto recruit = [&] {
    for (int worker = 0; worker < size && posted < kept; ++worker) {
      offers[posted] = {&job, posted + 1, worker};
      if (workers_[worker].post(offers[posted])) ++posted;
    }
  };

  recruit();
  job.run_from(0);
  // Workers that were busy with another caller may have come free in the meantime.
  while (posted < kept) {
    const Index own = kept--;
    recruit();
    run_part(body, own);
  }
  int accepted = posted;
  for (int i = posted - 1; i >= 0; --i) {
    if (!workers_[offers[i].worker].withdraw(offers[i])) continue;
    run_part(body, offers[i].part);
    --accepted;
  }
  while (!os::poll_briefly([&] { return job.finished_workers.load(std::memory_order_acquire) == accepted; })) continue;
  const int raised = job.float_exceptions.load(std::memory_order_relaxed) & ~std::fetestexcept(FE_ALL_EXCEPT);
  if (raised != 0) std::feraiseexcept(raised);
}

}  // namespace gpublas
