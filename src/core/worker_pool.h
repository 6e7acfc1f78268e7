// The library's threads. They take work in two ways: pieces from a queue, with no barrier between them, for copying to
// and from the GPU; and parts of a fork-and-join job, through a mailbox each, for the built-in kernels.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <thread>
#include <vector>

#include "core/bounded_queue.h"
#include "core/precision.h"
#include "os/threads.h"

namespace gpublas {

// Must stay alive and unchanged from submit() until done().
class Work {
 public:
  [[nodiscard]] bool done() const { return pending_.load(std::memory_order_acquire) == 0; }

 protected:
  ~Work() = default;
  [[nodiscard]] Index pending() const { return pending_.load(std::memory_order_relaxed); }

 private:
  friend class WorkerPool;
  virtual void run(Index piece) noexcept = 0;

  alignas(64) std::atomic<Index> pending_{0};
};

class WorkerPool {
 public:
  static constexpr int kMostWorkers = 255;

  // The process's, started at the first need and never destroyed. Null if there is no memory.
  static WorkerPool* shared();
  static WorkerPool* shared_if_started();

  // Starts as many of `workers` threads as the system allows. With none, queued work runs only in help().
  explicit WorkerPool(int workers) { start(workers); }
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  // Only the first `count` workers serve the queue from now on.
  void limit(int count);
  [[nodiscard]] int workers() const { return std::min<int>(size_, allowed_); }
  // Whether some worker would have to be woken.
  [[nodiscard]] bool is_asleep() const { return someone_sleeps_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_backlog() const { return !queue_.empty(); }
  // Idle workers sleep now. Threads that wake while they still spin are put two to a core, for milliseconds.
  void rest();

  void submit(Work& work, Index pieces) noexcept;
  // One more, of any number, whether or not the earlier ones are done.
  void submit_piece(Work& work, Index piece) noexcept;
  // Runs one waiting piece on this thread; false if there is none.
  bool help() noexcept;
  // Helps until `work` is done.
  void finish(const Work& work) noexcept;

  // Calls run(body, part) for each part, on up to `threads` threads, in this thread's floating-point mode. Only idle
  // workers join in, and repeated calls give each the same first part.
  void fork_and_join(Index parts, int threads, void (*run)(const void* body, Index part), const void* body);

 private:
  struct Piece {
    Work* work;
    Index number;
  };
  struct Job;
  struct Offer;

  struct alignas(128) Worker {
    // False if the worker is busy with another job.
    bool post(Offer& offer);
    // False if the worker has taken the offer.
    bool withdraw(Offer& offer);
    void take_offer();
    void wake();

    std::atomic<Offer*> mailbox{nullptr};
    os::Word asleep{0};
  };

  void start(int workers);
  void serve(int number) noexcept;
  void await_work(int number) noexcept;
  void enqueue(Work& work, Index first, Index count) noexcept;
  static void run(Piece piece) noexcept;

  BoundedQueue<Piece, 4096> queue_;
  std::array<Worker, kMostWorkers> workers_;
  alignas(64) std::atomic<bool> someone_sleeps_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> resting_{false};
  std::atomic<int> allowed_{INT_MAX};
  std::atomic<int> size_{0};
  std::vector<os::Thread> threads_;
};

}  // namespace gpublas
