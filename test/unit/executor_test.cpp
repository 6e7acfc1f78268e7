// The engine on the simulated device: every order of events and every shortage gives the same result.
#include "unit/rig.h"

namespace executor_test {
namespace {

using namespace unit;

void any_order_of_events_gives_the_same_result() {
  using enum gpu::Memory;
  support::Random random(2);
  for (unsigned seed = 0; seed < 1500; ++seed) {
    const auto kind = [&] { return random.one_of({pageable, pageable, pageable, pageable, pinned, managed, device}); };
    Problem problem(unit::random_name(random, 70), {{kind(), kind(), kind()}});
    problem.is_in_crowd = seed % 3 == 0;
    const Index memory = random.one_of<Index>({4000, 8000, 20000, kPlenty});
    Machine machine({.seed = seed}, random.one_of<std::vector<int>>({{0}, {0}, {0, 1}, {2, 1, 0}}),
                    random.between(1, 3), {.bytes = memory});
    assert_int_equal(problem.run(machine.executor), Kind::done);
    for (const SimulatedDevice* each : machine.devices) assert_true(each->peak_memory() <= memory);
  }
}

void devices_share_the_jobs() {
  for (const char* name : {"sgemm:120", "ssyrk:150", "strsm:100x200x1", "saxpy:9000", "sgemm:8:batch=100"}) {
    Machine machine({}, {0, 1, 0});
    assert_int_equal(Problem(name).run(machine.executor), Kind::done);
    for (const SimulatedDevice* device : machine.devices) assert_true(device->kernels() > 0);
  }
}

void a_device_listed_twice_keeps_to_one_cap() {
  Machine machine({}, {0, 0}, 1, {.bytes = 20000});
  assert_int_equal(Problem("sgemm:100").run(machine.executor), Kind::done);
  assert_true(machine.devices[0]->peak_memory() + machine.devices[1]->peak_memory() <= 20000);
}

void an_operand_on_another_gpu_leaves_the_call_untouched() {
  Machine machine({}, {1});
  assert_int_equal(Problem("sgemm:20", {{gpu::Memory::device}}).run(machine.executor), Kind::elsewhere);
}

void refused_allocations_lead_to_smaller_tiles() {
  Machine machine({.largest_allocation = 5000});
  for (const char* name : {"sgemm:60", "strsm:60"}) assert_int_equal(Problem(name).run(machine.executor), Kind::done);
}

void a_full_device_leaves_the_call_untouched() {
  for (const Options& options : {Options{.memory = 100}, Options{.largest_allocation = 0}}) {
    Machine machine(options);
    for (const char* name : {"sgemm:60", "strsm:60", "saxpy:900"})
      assert_int_equal(Problem(name).run(machine.executor), Kind::no_memory);
  }
}

void memory_that_calls_do_not_need_is_released() {
  Machine machine({});
  const auto holds_after_a_period_of = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) assert_int_equal(Problem(name).run(machine.executor), Kind::done);
    machine.executor.release_unused_memory();
    assert_int_equal(Counters::total(GPUBLAS_DEVICE_BYTES) > 0, machine.executor.holds_working_memory());
    return machine.executor.holds_working_memory();
  };
  assert_true(holds_after_a_period_of({"sgemm:60", "sgemm:8"}) && holds_after_a_period_of({"sgemm:8", "sgemm:56"}));
  assert_false(holds_after_a_period_of({"sgemm:8"}));
  assert_true(holds_after_a_period_of({"sgemm:8"}));
  machine.devices[0]->reset();
  assert_false(holds_after_a_period_of({}));
  assert_int_equal(machine.devices.size(), 1);
}

void long_sums_are_cut_into_runs() {
  for (const char* name : {"sgemm:3x5x700:beta=2", "cherk:1x4x500:beta=2", "ssyr2k:1x30x300:t", "chemm:200x3x1:beta=2",
                           "sgemmtr:1x9x300", "sgemm:2x3x200:batch=5", "strmm:300x2x1", "ctrsm:3x150x1:right:upper"}) {
    for (const gpu::Memory memory : {gpu::Memory::pageable, gpu::Memory::device}) {
      Machine machine({});
      assert_int_equal(Problem(name, {{memory, memory, memory}}).run(machine.executor), Kind::done);
      assert_in_range(machine.devices[0]->longest_sum(), 1, Options().grain.run_terms);
    }
    Machine machine({});
    Problem among_others(name);
    among_others.is_in_crowd = true;
    assert_int_equal(among_others.run(machine.executor), Kind::done);
    assert_in_range(machine.devices[0]->longest_sum(), 1, Options().grain.run_terms / 4);
  }
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(any_order_of_events_gives_the_same_result),
      TEST(devices_share_the_jobs),
      TEST(a_device_listed_twice_keeps_to_one_cap),
      TEST(an_operand_on_another_gpu_leaves_the_call_untouched),
      TEST(refused_allocations_lead_to_smaller_tiles),
      TEST(a_full_device_leaves_the_call_untouched),
      TEST(long_sums_are_cut_into_runs),
      TEST(memory_that_calls_do_not_need_is_released),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace executor_test
