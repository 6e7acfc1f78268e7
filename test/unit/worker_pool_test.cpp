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

void idle_workers_use_no_cpu() {
  const WorkerPool pool(4);
  std::this_thread::sleep_for(100ms);
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(200ms);
  assert_true(std::clock() - before < CLOCKS_PER_SEC / 20);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(each_piece_runs_once_even_when_the_queue_overflows),
      TEST(sleeping_workers_wake_for_new_work),
      TEST(the_queue_and_a_job_share_the_workers),
      TEST(a_rest_loses_no_work),
      TEST(idle_workers_use_no_cpu),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace worker_pool_test
