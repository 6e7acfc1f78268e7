// Threads that run small independent pieces of work, with no barrier between pieces, and sleep when there is none.
#pragma once

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdint>
#include <thread>
#include <vector>

#include "core/bounded_queue.h"
#include "core/precision.h"

namespace gpublas {

// Must stay alive and unchanged from submit() until done().
class Work {
 public:
  [[nodiscard]] bool done() const { return pending_.load(std::memory_order_acquire) == 0; }

 protected:
  ~Work() = default;

 private:
  friend class WorkerPool;
  virtual void run(Index piece) noexcept = 0;

  alignas(64) std::atomic<Index> pending_{0};
};

class WorkerPool {
 public:
  // Starts as many of `workers` threads as the system allows. With none, work runs only in help().
  explicit WorkerPool(int workers);
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  // Only the first `count` workers take part from now on.
  void limit(int count);
  [[nodiscard]] int workers() const {
    return std::min<int>(static_cast<int>(threads_.size()), static_cast<int>(allowed_));
  }
  // Whether some worker would have to be woken.
  [[nodiscard]] bool is_asleep() const { return someone_sleeps_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_backlog() const { return !queue_.empty(); }

  void submit(Work& work, Index pieces) noexcept;
  // One more, of any number, whether or not the earlier ones are done.
  void submit_piece(Work& work, Index piece) noexcept;
  // Runs one waiting piece on this thread; false if there is none.
  bool help() noexcept;
  // Helps until `work` is done.
  void finish(const Work& work) noexcept;

 private:
  struct Task {
    Work* work;
    Index piece;
  };

  void enqueue(Work& work, Index first, Index count) noexcept;
  static void run(Task task) noexcept;
  void serve(int number) noexcept;
  bool help_soon() noexcept;
  void wake() noexcept;

  BoundedQueue<Task, 4096> queue_;
  alignas(64) std::atomic<std::uint32_t> wake_count_{0};
  std::atomic<std::uint32_t> allowed_{INT_MAX};
  std::atomic<bool> someone_sleeps_{false};
  std::atomic<bool> stopping_{false};
  std::vector<std::thread> threads_;
};

}  // namespace gpublas
