// Copies that several channels share, and what is left of them after a failure.
#include "gpu/reuse/copies.h"

#include "unit/served.h"

namespace copies_test {
namespace {

using namespace unit;

// A product with a vector, whose matrix is promised.
struct Promised {
  bool add(gpu::Executor& executor) {
    problem.restore();
    return copies.add_named(executor, problem.bytes_of(Role::a).extent(), false);
  }
  // It checks the result too.
  bool travels(gpu::Executor& executor) {
    const Index before = Counters::total(GPUBLAS_BYTES_UPLOADED);
    const gpu::Input input{{problem.operand(Role::a)}, problem.operand(Role::a).extent()};
    copies.hold(executor, {{&input, 1}});
    assert_int_equal(problem.run(executor), Kind::done);
    executor.let_go_of_copies();
    return Counters::total(GPUBLAS_BYTES_UPLOADED) - before >= bytes();
  }
  [[nodiscard]] Index bytes() const { return problem.bytes_of(Role::a).rows; }

  Problem problem{"sgemv:40"};
  gpu::Copies copies;
};

void a_reset_ends_promises_and_nothing_else() {
  Machine machine({}, {0, 1});
  Promised a;
  assert_true(a.add(machine.executor) && !a.travels(machine.executor));
  machine.devices[1]->reset();
  assert_true(a.travels(machine.executor) && a.travels(machine.executor));
  assert_int_equal(machine.devices.size(), 3);
}

void a_promise_that_fails_leaves_no_copy() {
  for (Index operation = 0;; ++operation) {
    Machine machine({}, {0, 1}, 2);
    machine.devices[1]->fail_after(operation, false);
    Promised a;
    const bool is_held = a.add(machine.executor);
    assert_int_equal(is_held, !machine.has_failed);
    assert_int_equal(Counters::total(GPUBLAS_DEVICE_BYTES), is_held ? 2 * a.bytes() : 0);
    if (is_held) break;
    assert_true(a.travels(machine.executor));
  }
}

void a_promised_array_is_sent_again_to_a_new_service() {
  Promised a;
  for (int service = 0; service < 3; ++service) {
    const Served served;
    gpu::Executor& executor = served.client->executor;
    assert_true(service == 0 ? a.add(executor) : a.travels(executor));
    assert_false(a.travels(executor));
    assert_int_equal(served.serving.channel.shared_blocks()->bytes(), a.bytes());
  }
}

void a_copy_outlives_the_channel_that_made_it() {
  const Options options{.shared = std::make_shared<simulator::SharedMemory>()};
  Promised a;
  std::optional<Served> first(options), second(std::in_place, options, 0, kPlenty, &first->serving);
  assert_true(a.add(first->client->executor));
  first.reset();
  assert_false(a.travels(second->client->executor));
  assert_int_equal(options.shared->bytes, a.bytes());
  second.reset();
  assert_int_equal(options.shared->bytes, 0);
}

void another_client_cannot_reach_a_shared_block() {
  const Options options{.shared = std::make_shared<simulator::SharedMemory>()};
  const Served owner(options);
  const Matrix block = Matrix::of_bytes(owner.client->device->allocate_shared(64), 64);
  for (const bool releases : {false, true}) {
    const Served other(options);
    gpu::Device& device = *other.client->device;
    bool is_refused = false;
    try {
      Call sum = shape("saxpy:16");
      sum.a.data = sum.c.data = block.data;
      releases ? device.release_shared(block.data) : device.launch(gpu::Queue::compute, sum, {});
      device.drain();
    } catch (const gpu::DeviceError& error) {
      is_refused = std::string_view(error.what()).starts_with("a malformed command");
    }
    assert_true(is_refused && options.shared->bytes == 64);
  }
}

// The simulated device ends the program if queued work meets memory that has been released.
void a_block_is_not_released_under_queued_work() {
  const auto memory = std::make_shared<simulator::SharedMemory>();
  for (unsigned seed = 0; seed < 20; ++seed) {
    Served releaser({.shared = memory});
    const Served user({.seed = seed, .shared = memory}, static_cast<int>(seed % 2), kPlenty, &releaser.serving);
    gpu::Device& device = *user.client->device;
    device.spare_a_core(true);
    Call sum = shape("saxpy:16");
    sum.a.data = sum.c.data = releaser.client->device->allocate_shared(64);
    for (int kernel = 0; kernel < 50; ++kernel) device.launch(gpu::Queue::compute, sum, {});
    // The answer comes once they have all been queued.
    device.free_memory();
    releaser.client->device->release_shared(sum.c.data);
    assert_int_equal(memory->bytes, 0);
    device.drain();
  }
}

void small_copies_share_a_slab_and_later_ones_get_it_again() {
  Options options;
  options.grain.step_bytes = 1024;
  Machine machine(options);
  gpu::Slabs slabs;
  machine.executor.for_each_device([&](gpu::DeviceState& state) {
    for (int round = 0; round < 3; ++round) {
      std::vector<gpu::Allotment> held{slabs.allot(state, 1000, false)};
      for (int copy = 1; copy < 32; ++copy) {
        held.push_back(slabs.allot(state, 1000, false));
        assert_true(std::abs(held[copy].data - held[copy - 1].data) >= 1000);
      }
      assert_int_equal(slabs.count(), 2);
    }
    return true;
  });
  assert_true(slabs.release_empty(machine.executor) && machine.devices[0]->used_memory() == 0);
}

void a_part_contains_only_elements_that_were_read() {
  std::array<float, 64> array{};
  support::Random random(5);
  const auto any_part = [&] {
    const Index rows = random.between(1, 4), ld = rows + random.between(0, 1) * (4 - rows);
    return gpu::Part{Matrix::of(&array[random.between(0, 9)], rows, random.between(1, 5), ld),
                     random.one_of({Band(), Band(), Band{.highest = 0}, Band{.lowest = 0}})};
  };
  const auto elements_of = [&](const gpu::Part& part) {
    std::uint64_t elements = 0;
    for (Index col = 0; col < part.matrix.cols; ++col) {
      for (Index row = 0; row < part.matrix.rows; ++row) {
        if (part.band.lowest <= row - col && row - col <= part.band.highest)
          elements |= std::uint64_t{1} << (&part.matrix.at<float>(row, col) - array.data());
      }
    }
    return elements;
  };
  int contained = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const gpu::Part outer = any_part(), inner = any_part();
    assert_true(outer.contains(outer));
    if (!outer.contains(inner)) continue;
    ++contained;
    assert_int_equal(elements_of(inner) & ~elements_of(outer), 0);
  }
  assert_true(contained > 500);
}

void thousands_of_blocks_that_take_turns_are_one_array() {
  constexpr Index kBlocks = 5000, kLength = 8;
  std::vector<float> array((kBlocks + 1) * kLength, 1);
  const auto block = [&](Index number) { return Matrix::of(&array[number * kLength], kLength, 1, kLength); };
  gpu::InputHistory history;
  for (int turn = 0; turn < 3; ++turn) {
    // The last one keeps changing.
    std::fill_n(&array[kBlocks * kLength], kLength, static_cast<float>(turn));
    for (Index number = 0; number <= kBlocks; ++number) assert_false(history.note(block(number), {}));
  }
  const Range middle = block(kBlocks / 2).extent(), anywhere{0, INT64_MAX};
  assert_true(history.note(block(kBlocks / 2), {}));
  assert_true(history.array_around(middle, anywhere, INT64_MAX) ==
              (Range{block(0).extent().begin, block(kBlocks).extent().begin}));
  assert_int_equal(history.array_around(middle, anywhere, 3 * middle.size()).size(), 3 * middle.size());
}

// The bytes that it spares the link count for nothing if the CPU would have been as fast.
void a_copy_that_has_gained_nothing_is_slow_to_come_back() {
  if (os::WriteWatch::system_obstacle(os::Pins::counted) != nullptr) skip();
  Machine machine({}, {0});
  gpu::Copies copies;
  std::vector<float> array(1 << 17, 1);
  const gpu::Input input{{Matrix::of(array.data(), 1 << 9, 1 << 8, 1 << 9)},
                         Matrix::of_bytes(array.data(), 1 << 19).extent()};
  const gpu::ReuseRules rules{os::Pins::counted, true};
  const auto has_copy = [&] {
    if (!copies.is_reused(input.part.matrix, {}, rules, true)) return false;
    copies.hold(machine.executor, {.inputs = {&input, 1}, .reuse = rules, .gain = 0});
    machine.executor.let_go_of_copies();
    return true;
  };
  const auto calls_until_copy = [&] {
    int calls = 1;
    while (calls < 100 && !has_copy()) ++calls;
    return calls;
  };
  assert_int_equal(calls_until_copy(), 4);
  for (int call = 0; call < 10000; ++call) assert_true(has_copy());
  ++array[array.size() / 2];
  has_copy();
  assert_int_equal(calls_until_copy(), 32);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(a_reset_ends_promises_and_nothing_else),
      TEST(a_promise_that_fails_leaves_no_copy),
      TEST(a_promised_array_is_sent_again_to_a_new_service),
      TEST(a_copy_outlives_the_channel_that_made_it),
      TEST(another_client_cannot_reach_a_shared_block),
      TEST(a_block_is_not_released_under_queued_work),
      TEST(small_copies_share_a_slab_and_later_ones_get_it_again),
      TEST(a_part_contains_only_elements_that_were_read),
      TEST(thousands_of_blocks_that_take_turns_are_one_array),
      TEST(a_copy_that_has_gained_nothing_is_slow_to_come_back),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace copies_test
