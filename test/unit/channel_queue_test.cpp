#include "route/shared_gpu/channel_queue.h"

#include <thread>
#include <vector>

#include "support/cmocka.h"

namespace channel_queue_test {
namespace {

using namespace gpublas::route;

void await_waiters(ChannelQueue& queue, int count) {
  while (queue.waiting() < count) std::this_thread::yield();
}

void turns_go_in_the_order_of_asking() {
  ChannelQueue queue;
  std::vector<int> order;
  const auto take_turn = [&](int caller) {
    if (!queue.take({})) return;
    order.push_back(caller);
    queue.give_back(0);
  };
  assert_true(queue.take({}) == 0);
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 5; ++caller) {
    callers.emplace_back(take_turn, caller);
    await_waiters(queue, caller + 1);
  }
  // The holder asks again at once, as a caller in a loop does.
  queue.give_back(0);
  take_turn(5);
  assert_true(order == (std::vector{0, 1, 2, 3, 4, 5}));
}

void each_caller_gets_the_lowest_free_channel() {
  ChannelQueue queue;
  queue.limit(3);
  for (const int channel : {0, 1, 2}) assert_true(queue.take({}) == channel);
  assert_false(queue.take({.patience = 2 * kChannelPrice}).has_value());
  assert_int_equal(queue.waiting(), 0);
  for (const int channel : {2, 1}) queue.give_back(channel);
  assert_false(queue.take({.patience = 0, .channel = 0}).has_value());
  assert_true(queue.take({.patience = 0}) == 1);
}

void a_channel_is_added_once_callers_have_lost_its_price() {
  ChannelQueue queue;
  queue.limit(2);
  assert_true(queue.take({}) == 0);
  const Claim modest{.patience = 0.4 * kChannelPrice};
  assert_true(!queue.take(modest) && !queue.take(modest) && queue.take(modest) == 1);
}

void a_call_that_needs_much_memory_is_not_overtaken() {
  ChannelQueue queue;
  queue.limit(4);
  assert_true(queue.take({.memory_share = 0.3}) == 0 && queue.take({.memory_share = 0.3}) == 1);
  std::optional<int> got;
  std::jthread large([&] { got = queue.take({.memory_share = 5}); });
  await_waiters(queue, 1);
  queue.give_back(1);
  assert_false(queue.take({.patience = 0, .memory_share = 0.1}).has_value());
  queue.give_back(0);
  large.join();
  assert_true(got == 0);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(turns_go_in_the_order_of_asking), TEST(each_caller_gets_the_lowest_free_channel),
                              TEST(a_channel_is_added_once_callers_have_lost_its_price),
                              TEST(a_call_that_needs_much_memory_is_not_overtaken)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace channel_queue_test
