#include "core/worker_pool.h"

#include <cfenv>
#include <new>
#include <span>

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

// False if it has given up.
bool spin_until(auto ready, double seconds, auto may_go_on) {
  if (ready()) return true;
  for (const Stopwatch idle; idle.seconds() < seconds && may_go_on();) {
    if (os::poll_briefly(ready)) return true;
  }
  return false;
}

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

constinit WorkerPool::Offer WorkerPool::busy_{};

bool WorkerPool::Worker::post(Offer& offer) {
  if (const std::uintptr_t owner = replaced_for; owner != 0 && owner != os::thread_identity()) return false;
  Offer* empty = nullptr;
  if (!mailbox.compare_exchange_strong(empty, &offer)) return false;
  wake();
  return true;
}

bool WorkerPool::Worker::withdraw(Offer& offer) {
  Offer* posted = &offer;
  return mailbox.load(std::memory_order_relaxed) == posted && mailbox.compare_exchange_strong(posted, nullptr);
}

bool WorkerPool::Worker::has_offer() const {
  const Offer* offer = mailbox;
  return offer != nullptr && offer != &busy_;
}

void WorkerPool::Worker::take_offer() {
  Offer* offer = mailbox.load(std::memory_order_relaxed);
  if (offer == nullptr || offer == &busy_ || !mailbox.compare_exchange_strong(offer, &busy_)) return;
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
  os::Word& word = replaced_for != 0 ? substitute_asleep : asleep;
  if (word != 0 && word.exchange(0) != 0) os::wake_sleepers(word);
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

bool WorkerPool::has_work_for(int number) const {
  return workers_[number].has_offer() || (number < allowed_ && has_backlog());
}

void WorkerPool::work_as(int number) noexcept {
  workers_[number].take_offer();
  // Exceptions that a copy has raised must not reach the caller of the next job.
  if (number < allowed_ && help()) std::feclearexcept(FE_ALL_EXCEPT);
}

void WorkerPool::sleep_unless(os::Word& asleep, auto is_needed) {
  asleep = 1;
  someone_sleeps_ = true;
  if (!is_needed()) os::sleep_while(asleep, 1);
  asleep = 0;
}

void WorkerPool::serve(int number) noexcept {
  Worker& own = workers_[number];
  const auto is_needed = [&] { return (own.replaced_for == 0 && has_work_for(number)) || stopping_; };
  const auto may_spin = [&] { return own.replaced_for == 0 && !resting_; };
  std::fesetenv(FE_DFL_ENV);
  while (!stopping_) {
    if (!spin_until(is_needed, os::kSpinSeconds, may_spin)) sleep_unless(own.asleep, is_needed);
    if (own.replaced_for == 0) work_as(number);
  }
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
  wake_workers();
}

void WorkerPool::wake_workers() {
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

void WorkerPool::Substitutes::begin(int count) {
  for (int number = 0; number < pool_.size_ && count_ < count; ++number) {
    std::uintptr_t nobody = 0;
    if (pool_.workers_[number].replaced_for.compare_exchange_strong(nobody, os::thread_identity()))
      replaced_[count_++] = static_cast<std::uint8_t>(number);
  }
  phase_ = working;
}

void WorkerPool::Substitutes::end() {
  phase_ = ended;
  os::wake_sleepers(phase_);
  for (const int number : std::span(replaced_).first(count_)) pool_.workers_[number].wake();
}

WorkerPool::Substitutes::~Substitutes() {
  if (count_ == 0) return;
  for (const int number : std::span(replaced_).first(count_)) pool_.workers_[number].replaced_for = 0;
  // Another caller may have woken a substitute that was leaving.
  pool_.someone_sleeps_ = true;
  if (pool_.has_backlog()) pool_.wake_workers();
}

void WorkerPool::Substitutes::serve(int substitute) noexcept {
  // They would spin anyway, and the caller must wait for each to wake. That is a small share of this time.
  constexpr double kSpinSeconds = 5e-3;
  const auto always = [] { return true; };
  const auto has_ended = [this] { return phase_ == ended; };
  while (!os::poll_briefly([this] { return phase_ != gathering; })) continue;
  if (substitute >= count_) {
    if (!spin_until(has_ended, kSpinSeconds, always)) os::sleep_while(phase_, working);
    return;
  }
  const int number = replaced_[substitute];
  const auto is_needed = [&] { return has_ended() || pool_.has_work_for(number); };
  const os::CallerShielded shielded;
  std::fesetenv(FE_DFL_ENV);
  while (!has_ended()) {
    if (!spin_until(is_needed, kSpinSeconds, always))
      pool_.sleep_unless(pool_.workers_[number].substitute_asleep, is_needed);
    pool_.work_as(number);
  }
}

}  // namespace gpublas
