#include "route/shared_gpu/caller_queue.h"

#include <thread>
#include <vector>

#include "support/cmocka.h"

namespace caller_queue_test {
namespace {

using namespace gpublas::route;

void await_waiters(CallerQueue& queue, int count) {
  while (queue.waiting() < count) std::this_thread::yield();
}

void turns_go_in_the_order_of_asking() {
  CallerQueue queue;
  std::vector<int> order;
  const auto take_turn = [&](int caller) {
    if (!queue.take({})) return;
    order.push_back(caller);
    queue.pass_on();
  };
  assert_true(queue.take({}));
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 5; ++caller) {
    callers.emplace_back(take_turn, caller);
    await_waiters(queue, caller + 1);
  }
  // The holder asks again at once, as a caller in a loop does.
  queue.pass_on();
  take_turn(5);
  assert_true(order == (std::vector{0, 1, 2, 3, 4, 5}));
}

// Each patience would outlast the test's time limit.
void a_wait_that_is_foreseen_to_be_too_long_is_not_begun() {
  CallerQueue queue;
  assert_true(queue.take({.seconds = 2000, .patience = 0}));
  assert_false(queue.take({.patience = 1000}));
  const std::jthread next([&] {
    if (queue.take({.seconds = 2000, .patience = 3000})) queue.pass_on();
  });
  await_waiters(queue, 1);
  assert_false(queue.take({.patience = 3000}));
  queue.pass_on();
}

void a_wait_that_proves_too_long_is_given_up() {
  CallerQueue queue;
  assert_true(queue.take({.seconds = 0.01}));
  assert_false(queue.take({.patience = 0.05}));
  assert_int_equal(queue.waiting(), 0);
  queue.pass_on();
  assert_true(queue.take({.patience = 0}));
}

void a_small_call_queues_behind_short_calls_only() {
  CallerQueue queue;
  const auto take_turn = [&](Claim claim) {
    if (queue.take(claim)) queue.pass_on();
  };
  assert_true(queue.take({.seconds = Claim::kLong / 2}));
  const std::jthread small(take_turn, Claim{.shuns_long_calls = true});
  await_waiters(queue, 1);
  const std::jthread large(take_turn, Claim{.seconds = Claim::kLong});
  await_waiters(queue, 2);
  assert_false(queue.take({.shuns_long_calls = true}));
  queue.pass_on();
}

void a_caller_helps_while_it_waits() {
  static std::atomic<int> helpings{0};
  CallerQueue queue;
  assert_true(queue.take({}));
  const auto help = [](const std::atomic<bool>& /*has_turn*/) { return ++helpings > 0; };
  assert_false(queue.take({.patience = 0.01, .help = help}));
  assert_int_equal(queue.waiting(), 0);
  helpings = 0;
  bool got_turn = false;
  std::jthread helper([&] { got_turn = queue.take({.help = help}); });
  while (helpings < 3) std::this_thread::yield();
  queue.pass_on();
  helper.join();
  assert_true(got_turn);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(turns_go_in_the_order_of_asking),
                              TEST(a_wait_that_is_foreseen_to_be_too_long_is_not_begun),
                              TEST(a_wait_that_proves_too_long_is_given_up),
                              TEST(a_small_call_queues_behind_short_calls_only), TEST(a_caller_helps_while_it_waits)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace caller_queue_test
