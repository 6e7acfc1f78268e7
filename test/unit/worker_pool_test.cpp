#include "core/worker_pool.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <vector>

#include "support/cmocka.h"

namespace worker_pool_test {
namespace {

using namespace gpublas;
using namespace std::chrono_literals;

class Tally final : public Work {
 public:
  explicit Tally(Index pieces) : runs_(pieces) {}
  [[nodiscard]] bool each_ran_once() const { return std::ranges::count(runs_, 1) == std::ssize(runs_); }

 private:
  void run(Index piece) noexcept override { ++runs_[piece]; }
  std::vector<int> runs_;
};

void each_piece_runs_once_even_when_the_queue_overflows() {
  for (const int workers : {0, 1, 5}) {
    WorkerPool pool(workers);
    for (const Index pieces : {0, 1, 100, 20000}) {
      Tally work(pieces);
      pool.submit(work, pieces);
      pool.finish(work);
      assert_true(work.each_ran_once());
    }
  }
}

// The test's time limit catches a lost wake-up.
void sleeping_workers_wake_for_new_work() {
  WorkerPool pool(3);
  for (int pause = 0; pause < 600; pause += 3) {
    std::this_thread::sleep_for(std::chrono::microseconds(pause));
    Tally work(2);
    pool.submit(work, 2);
    while (!work.done()) std::this_thread::yield();
    assert_true(work.each_ran_once());
  }
}

void the_queue_and_a_job_share_the_workers() {
  WorkerPool pool(3);
  pool.limit(2);
  for (int round = 0; round < 200; ++round) {
    Tally work(50);
    pool.submit(work, 50);
    std::array<std::atomic<int>, 9> runs{};
    const auto count = [](const void* body, Index part) {
      ++static_cast<std::atomic<int>*>(const_cast<void*>(body))[part];
    };
    pool.fork_and_join(runs.size(), 4, count, runs.data());
    pool.finish(work);
    assert_true(work.each_ran_once() && std::ranges::all_of(runs, [](auto& n) { return n == 1; }));
  }
}

// It may come at any moment of another caller's work.
void a_rest_loses_no_work() {
  WorkerPool pool(3);
  for (int round = 0; round < 300; ++round) {
    Tally work(20);
    if (round % 2 == 0) pool.rest();
    pool.submit(work, 20);
    if (round % 3 == 0) pool.rest();
    while (!work.done()) std::this_thread::yield();
    assert_true(work.each_ran_once());
  }
}

// Threads that serve as substitutes while it lasts.
class Visit {
 public:
  Visit(WorkerPool& pool, int count) : substitutes_(pool) {
    for (int number = 0; number < count; ++number)
      threads_.emplace_back([this, number] { substitutes_.serve(number); });
    substitutes_.begin(count);
  }
  ~Visit() { substitutes_.end(); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  [[nodiscard]] bool has(std::thread::id thread) const {
    return std::ranges::find(threads_, thread, &std::jthread::get_id) != threads_.end();
  }

 private:
  WorkerPool::Substitutes substitutes_;
  std::vector<std::jthread> threads_;
};

struct Signed final : Work {
  void run(Index piece) noexcept override { by[piece] = std::this_thread::get_id(); }
  std::array<std::thread::id, 32> by;
};

void substitutes_do_the_work_of_sleeping_workers() {
  WorkerPool pool(2);
  const Visit visit(pool, 3);
  std::this_thread::sleep_for(50ms);  // they fall asleep too
  Signed work;
  pool.submit(work, std::ssize(work.by));
  while (!work.done()) std::this_thread::yield();
  assert_true(std::ranges::all_of(work.by, [&](auto thread) { return visit.has(thread); }));
  static std::atomic<std::thread::id> second;
  const auto meet = [](const void* /*body*/, Index part) {
    if (part == 1) second = std::this_thread::get_id();
    while (second.load() == std::thread::id()) std::this_thread::yield();
  };
  pool.fork_and_join(2, 2, meet, nullptr);
  assert_true(visit.has(second));
}

// No caller helps, so a lost wake-up would hang.
void callers_share_a_pool_while_substitutes_come_and_go() {
  WorkerPool pool(3);
  std::atomic<int> faults{0};
  const auto call = [&](int substitutes) {
    for (int round = 0; round < 100; ++round) {
      const Visit visit(pool, round % (substitutes + 1));
      Tally work(20);
      pool.submit(work, 20);
      std::atomic<int> parts{0};
      pool.fork_and_join(
          5, 4, [](const void* body, Index) { ++*static_cast<std::atomic<int>*>(const_cast<void*>(body)); }, &parts);
      while (!work.done()) std::this_thread::yield();
      faults += work.each_ran_once() && parts == 5 ? 0 : 1;
    }
  };
  { const std::jthread alone(call, 0), few(call, 2), many(call, 4); }
  assert_int_equal(faults, 0);
}

bool uses_no_cpu() {
  std::this_thread::sleep_for(100ms);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(200ms);
  return std::clock() - before < CLOCKS_PER_SEC / 20;
}

void idle_substitutes_use_no_cpu() {
  WorkerPool pool(2);
  const Visit visit(pool, 4);
  assert_true(uses_no_cpu());
}

void idle_workers_use_no_cpu() {
  const WorkerPool pool(4);
  assert_true(uses_no_cpu());
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(each_piece_runs_once_even_when_the_queue_overflows),
      TEST(sleeping_workers_wake_for_new_work),
      TEST(the_queue_and_a_job_share_the_workers),
      TEST(a_rest_loses_no_work),
      TEST(substitutes_do_the_work_of_sleeping_workers),
      TEST(callers_share_a_pool_while_substitutes_come_and_go),
      TEST(idle_substitutes_use_no_cpu),
      TEST(idle_workers_use_no_cpu),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace worker_pool_test
