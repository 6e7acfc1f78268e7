// Processes that start the GPU of their own accord.
#include "route/shared_gpu/seat.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <deque>
#include <string>

#include "route/choice/start_account.h"

#include "support/cmocka.h"

namespace seat_test {
namespace {

using namespace gpublas::route;
namespace seat = shared_gpu::seat;

// It asks for a seat, reports, and stays until it is killed.
class Worker {
 public:
  explicit Worker(int most_others = 100, const char* gpus = "") {
    std::array<int, 2> ends{};
    assert_int_equal(pipe(ends.data()), 0);
    process_ = fork();
    if (process_ == 0) {
      alarm(60);
      setenv("CUDA_VISIBLE_DEVICES", (gpus + std::to_string(getppid())).c_str(), 1);
      const bool is_seated = seat::take([=](int others) { return others <= most_others; });
      report = {is_seated, seat::are_all_taken(), seat::has_rivals(), seat::others(), seat::share_of_memory()};
      if (write(ends[1], &report, sizeof report) > 0) pause();
      _exit(1);
    }
    assert_int_equal(read(ends[0], &report, sizeof report), sizeof report);
    for (const int end : ends) close(end);
  }
  ~Worker() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  struct {
    bool is_seated, are_all_taken, has_rivals;
    int others;
    double share;
  } report{};

 private:
  pid_t process_;
};

void sixteen_get_seats_and_ever_less_memory() {
  std::deque<Worker> workers;
  for (int number = 0; number < 16; ++number) {
    const auto& report = workers.emplace_back().report;
    assert_true(report.is_seated && report.others == number && report.share == 1.0 / (number + 1));
  }
  const Worker late;
  assert_true(!late.report.is_seated && late.report.are_all_taken);
  assert_int_equal(Worker(100, "other").report.others, 0);
  workers.pop_front();
  assert_int_equal(Worker().report.others, 0);
}

void a_seat_that_is_too_dear_stays_free() {
  const Worker first;
  const Worker thrifty(0);
  assert_true(!thrifty.report.is_seated && !thrifty.report.are_all_taken && thrifty.report.others == 1);
  assert_int_equal(Worker().report.others, 1);
}

void rivals_notice_each_other() {
  setenv("CUDA_VISIBLE_DEVICES", std::to_string(getpid()).c_str(), 1);
  assert_false(Worker().report.has_rivals);
  assert_false(seat::has_rivals());
  assert_false(Worker(100, "other").report.has_rivals);
  const Worker second(-1), third(-1);
  assert_true(second.report.has_rivals && third.report.has_rivals);
  usleep(300'000);
  assert_true(seat::has_rivals());
}

void later_processes_need_more_to_gain() {
  StartAccount account;
  account.forgo(1.5 * kGpuStart.in_background);
  assert_int_equal(account.action(0.01, kGpuStart.after(0), 10), StartAction::in_background);
  assert_int_equal(account.action(0.01, kGpuStart.after(1), 10), StartAction::none);
  assert_int_equal(account.action(0.01, kGpuStart, 2), StartAction::none);
  assert_int_equal(account.action(2, kGpuStart.after(0), 0), StartAction::wait);
  assert_int_equal(account.action(2, kGpuStart.after(15), 10), StartAction::none);
}

void processes_that_have_all_paid_start_one_by_one() {
  StartAccount account;
  account.forgo(100);
  for (int others = 1; others < 16; ++others) {
    const double end_of_last_start = kGpuStart.after(others - 1).least_age + kGpuStart.seconds;
    assert_int_equal(account.action(0.01, kGpuStart.after(others), end_of_last_start), StartAction::none);
    assert_int_equal(account.action(0.01, kGpuStart.after(others), 60), StartAction::in_background);
  }
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(sixteen_get_seats_and_ever_less_memory), TEST(a_seat_that_is_too_dear_stays_free),
                              TEST(later_processes_need_more_to_gain),
                              TEST(processes_that_have_all_paid_start_one_by_one), TEST(rivals_notice_each_other)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace seat_test
