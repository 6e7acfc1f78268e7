#include "core/worker_pool.h"

#include "core/stopwatch.h"
#include "os/threads.h"

namespace gpublas {

WorkerPool::WorkerPool(int workers) : threads_(os::start_threads(workers, [this](int i) { serve(i); })) {}

WorkerPool::~WorkerPool() {
  stopping_ = true;
  limit(INT_MAX);
  wake();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::limit(int count) {
  if (allowed_.exchange(count) < static_cast<std::uint32_t>(count)) os::wake_sleepers(allowed_);
}

void WorkerPool::submit(Work& work, Index pieces) noexcept { enqueue(work, 0, pieces); }
void WorkerPool::submit_piece(Work& work, Index piece) noexcept { enqueue(work, piece, 1); }

void WorkerPool::enqueue(Work& work, Index first, Index count) noexcept {
  work.pending_.fetch_add(count, std::memory_order_relaxed);
  for (Index piece = first; piece < first + count; ++piece) {
    if (!queue_.push({&work, piece})) run({&work, piece});
  }
  if (someone_sleeps_ && someone_sleeps_.exchange(false)) wake();
}

bool WorkerPool::help() noexcept {
  const std::optional<Task> task = queue_.pop();
  if (task) run(*task);
  return task.has_value();
}

void WorkerPool::finish(const Work& work) noexcept {
  while (!work.done()) {
    if (!help()) std::this_thread::yield();
  }
}

void WorkerPool::run(Task task) noexcept {
  task.work->run(task.piece);
  task.work->pending_.fetch_sub(1, std::memory_order_release);
}

void WorkerPool::serve(int number) noexcept {
  for (;;) {
    for (std::uint32_t allowed = allowed_; number >= static_cast<int>(allowed); allowed = allowed_)
      os::sleep_while(allowed_, allowed);
    if (help() || help_soon()) continue;
    const std::uint32_t seen = wake_count_;
    if (stopping_) return;
    someone_sleeps_ = true;
    if (queue_.empty()) os::sleep_while(wake_count_, seen);
  }
}

bool WorkerPool::help_soon() noexcept {
  for (const Stopwatch idle; idle.seconds() < os::kSpinSeconds;) {
    std::this_thread::yield();
    if (help()) return true;
  }
  return false;
}

void WorkerPool::wake() noexcept {
  ++wake_count_;
  os::wake_sleepers(wake_count_);
}

}  // namespace gpublas
