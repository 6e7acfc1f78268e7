#include "cpu/parallel.h"

#include <atomic>
#include <utility>

#include "core/settings.h"
#include "core/worker_pool.h"

namespace gpublas::cpu {
namespace {

constinit std::atomic<int> thread_limit{0};
thread_local int limit_of_call = 0;

}  // namespace

int most_threads() {
  int most = std::min(configured_threads(), WorkerPool::kMostWorkers + 1);
  for (const int limit : {thread_limit.load(std::memory_order_relaxed), limit_of_call})
    most = limit > 0 ? std::min(limit, most) : most;
  return most;
}

ThreadLimit::ThreadLimit(int count) : outer_(std::exchange(limit_of_call, count)) {}
ThreadLimit::~ThreadLimit() { limit_of_call = outer_; }

void limit_threads(int count) { thread_limit = count; }

void detail::run_parts(Index parts, int threads, void (*run)(const void*, Index), const void* body) {
  if (WorkerPool* pool = WorkerPool::shared()) return pool->fork_and_join(parts, threads, run, body);
  for (Index part = 0; part < parts; ++part) run(body, part);
}

}  // namespace gpublas::cpu
