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

  class Substitutes;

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
    [[nodiscard]] bool has_offer() const;
    void take_offer();
    // The substitute, if it has one.
    void wake();

    std::atomic<Offer*> mailbox{nullptr};
    std::atomic<std::uintptr_t> replaced_for{0};  // the thread that has brought a substitute
    os::Word asleep{0}, substitute_asleep{0};
  };
  static Offer busy_;  // stands in the mailbox of a worker that runs a job

  void start(int workers);
  void serve(int number) noexcept;
  [[nodiscard]] bool has_work_for(int number) const;
  void work_as(int number) noexcept;
  void sleep_unless(os::Word& asleep, auto is_needed);
  void wake_workers();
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

// Threads that a caller brings along. Each does the work of one worker, which sleeps meanwhile. They take pieces of any
// caller's, but only this caller's jobs, since it must wait for them to leave.
class WorkerPool::Substitutes {
 public:
  explicit Substitutes(WorkerPool& pool) : pool_(pool) {}
  // Each serve() must have returned.
  ~Substitutes();
  Substitutes(const Substitutes&) = delete;
  Substitutes& operator=(const Substitutes&) = delete;

  // Substitutes 0 to count - 1 replace workers, as far as there are any. The others only wait.
  void begin(int count);
  void end();

  // For each substitute, at any time. It returns after end(), with the thread's floating-point state as it was.
  void serve(int substitute) noexcept;

 private:
  enum Phase : std::uint8_t { gathering, working, ended };

  WorkerPool& pool_;
  os::Word phase_{gathering};
  int count_ = 0;
  std::array<std::uint8_t, kMostWorkers> replaced_{};
};

}  // namespace gpublas
