// The router's first guesses, before it has timed a call.
#include "route/choice/question.h"

#include <cmath>
#include <memory>

#include "unit/shapes.h"

#include "support/cmocka.h"

namespace cost_model_test {
namespace {

using namespace gpublas;
using route::Reason;
using unit::shape;

constexpr route::CpuRates kServer{.double_flops = 640e9, .memory = 160e9};
constexpr gpu::Resources kDataCentreGpu{.rates = {50e9, 52e12, 52e12}, .grain = {}, .threads = 16, .memory = 1L << 36};
constexpr gpu::Resources kLaptopGpu{.rates = {12e9, 8e12, 0.125e12}, .grain = {}, .threads = 16, .memory = 1L << 32};

Reason guess(const auto& task, const route::Machine& machine) {
  const std::optional<route::GpuTimes> on_gpu = route::gpu_times(task, machine.gpu);
  if (!on_gpu) return Reason::no_gpu_memory;
  const route::Choice choice = std::make_unique<route::Router>()->choose(question_for(task, machine, *on_gpu));
  return choice.reason == Reason::cpu_is_awake ? Reason::gpu_faster : choice.reason;
}

Reason guess(const gpu::Task& task, const gpu::Resources& gpu, route::CpuRates cpu = kServer) {
  return guess(task, {cpu, gpu, 16});
}

Reason once_started(const Call& call, const gpu::Resources& gpu) { return guess({call}, gpu); }

void large_products_go_to_the_gpu() {
  for (const std::string routine : {"dgemm", "dgemmtr", "dsymm", "dsyrk", "dsyr2k", "dtrmm", "dtrsm"}) {
    assert_int_equal(once_started(shape(routine + ":2048"), kDataCentreGpu), Reason::gpu_faster);
    assert_int_equal(once_started(shape(routine + ":200"), kDataCentreGpu), Reason::cpu_faster);
  }
}

void calls_that_move_more_than_they_compute_stay() {
  assert_int_equal(once_started(shape("dgemm:30000x30000x2"), kDataCentreGpu), Reason::cpu_faster);
  assert_int_equal(once_started(shape("dgemm:30000x1x30000"), kDataCentreGpu), Reason::cpu_faster);
  for (const char* name : {"sdot:1e9", "daxpy:1e9", "dgemv:30000", "dsymv:30000", "dtrsv:30000", "dger:30000"}) {
    assert_int_equal(once_started(shape(name), kDataCentreGpu), Reason::cpu_faster);
  }
}

void operands_that_need_not_travel_tip_the_balance() {
  const auto with_matrix = [](const char* name, gpu::Memory memory, route::CpuRates cpu) {
    gpu::Task task{shape(name)};
    task.where[Role::a].memory = memory;
    return guess(task, kDataCentreGpu, cpu);
  };
  for (const char* name : {"dgemv:16384", "dsymv:16384", "dtrsv:16384", "dnrm2:1e8"}) {
    assert_int_equal(with_matrix(name, gpu::Memory::cached, kServer), Reason::gpu_faster);
    assert_int_equal(with_matrix(name, gpu::Memory::managed, kServer), Reason::gpu_faster);
    assert_int_equal(with_matrix(name, gpu::Memory::pinned, kServer), Reason::cpu_faster);
  }
  // The link outruns the memory of two cores.
  assert_int_equal(with_matrix("dgemv:16384", gpu::Memory::pinned, {80e9, 20e9}), Reason::gpu_faster);
}

void the_cpus_pace_carries_over_to_calls_with_a_copy() {
  const auto question = [](gpu::Memory memory) {
    gpu::Task task{shape("dgemv:4000")};
    task.where[Role::a].memory = memory;
    return question_for(task, {kServer, kDataCentreGpu, 16}, route::GpuTimes{1, 1});
  };
  const route::Question plain = question(gpu::Memory::pageable), with_copy = question(gpu::Memory::cached);
  const auto router = std::make_unique<route::Router>();
  for (int call = 0; call < 3; ++call) router->observe(plain, route::Side::cpu, plain.modelled.cpu / 2);
  assert_true(plain.kind != with_copy.kind);
  assert_in_range(std::lround(100 * router->choose(with_copy).cost.cpu / plain.modelled.cpu), 49, 51);
}

void slow_double_precision_stays() {
  assert_int_equal(once_started(shape("dgemm:8192"), kLaptopGpu), Reason::cpu_faster);
  assert_int_equal(once_started(shape("sgemm:8192"), kLaptopGpu), Reason::gpu_faster);
}

void by_arguments_alone_only_clear_gains_count() {
  assert_int_equal(route::decide_by_arguments(gpu::Task{shape("dgemm:2048")}, kDataCentreGpu), Reason::gpu_faster);
  assert_int_equal(route::decide_by_arguments(gpu::Task{shape("dgemm:2048")}, kLaptopGpu), Reason::cpu_faster);
  assert_int_equal(once_started(shape("dgemm:512"), kDataCentreGpu), Reason::gpu_faster);
  assert_int_equal(route::decide_by_arguments(gpu::Task{shape("dgemm:512")}, kDataCentreGpu), Reason::cpu_faster);
}

void sizes_do_not_overflow() {
  assert_int_equal(once_started(shape("dgemm:65536"), kDataCentreGpu), Reason::gpu_faster);
  assert_int_equal(once_started(shape("dgemm:4096x4096x2147483647"), kDataCentreGpu), Reason::gpu_faster);
}

void cusolver_gets_no_matrix_of_over_2_to_the_31_elements() {
  const auto has_path = [](const std::string& name) {
    return solvers::has_gpu_path(solvers::Task(problems::parse_case(name).solver));
  };
  for (const std::string routine : {"spotrf", "spptrf", "zppsv", "dspevd"})
    assert_true(has_path(routine + ":46000") && !has_path(routine + ":47000"));
}

void a_matrix_that_does_not_come_back_is_not_paid_for() {
  for (const std::string routine : {"ssyevd", "zheevd", "dsyev", "dsyevr"}) {
    const solvers::Task values(problems::parse_case(routine + ":2048:values").solver);
    const solvers::Task vectors(problems::parse_case(routine + ":2048").solver);
    assert_true(values.traffic.down < 32 * 2048 && vectors.traffic.down >= 4 * 2048 * 2048);
    assert_true(route::gpu_times(values, kDataCentreGpu).value_or(route::GpuTimes()).alone <
                route::gpu_times(vectors, kDataCentreGpu).value_or(route::GpuTimes()).alone);
  }
}

void decompositions_of_middle_size_go_to_the_gpu() {
  for (const char* name : {"dgesdd:1000", "dsyevd:1000", "dgelsd:1000"}) {
    const solvers::Task task(problems::parse_case(name).solver);
    assert_int_equal(guess(task, {route::rates_of_cores(16), kDataCentreGpu, 16}), Reason::gpu_faster);
  }
}

// How many of a crowd on 16 cores choose the GPU, as they arrive one by one.
int callers_on_gpu(const char* name, int callers) {
  route::Machine machine{route::rates_of_cores(1), kDataCentreGpu, 16, {.callers = callers}};
  machine.gpu.threads = 1;
  const gpu::Task task{shape(name)};
  for (int caller = 0; caller < callers; ++caller) {
    if (guess(task, machine) != Reason::gpu_faster) {
      ++machine.load.on_cpu;
      continue;
    }
    ++machine.load.on_gpu;
    machine.load.gpu_seconds += route::gpu_times(task, machine.gpu).value_or(route::GpuTimes()).occupancy;
  }
  return machine.load.on_gpu;
}

void a_crowd_keeps_both_sides_at_work() {
  for (const char* name : {"dgemm:1242x55x1242", "dgemm:200"}) assert_in_range(callers_on_gpu(name, 16), 3, 13);
  assert_int_equal(callers_on_gpu("dgemm:1242x55x1242", 2), 2);
}

void no_caller_takes_a_core_that_would_keep_the_others_waiting() {
  assert_int_equal(callers_on_gpu("dgemm:700", 64), 64);
  for (const int callers : {2, 16, 64}) assert_int_equal(callers_on_gpu("dgemm:2048", callers), callers);
}

void a_tight_cap_keeps_calls_on_the_cpu() {
  gpu::Resources capped = kDataCentreGpu;
  capped.memory = 1 << 20;
  assert_int_equal(once_started(shape("dgemm:8192"), capped), Reason::cpu_faster);
  capped.memory = 1000;
  assert_int_equal(once_started(shape("dgemm:8192"), capped), Reason::no_gpu_memory);
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(large_products_go_to_the_gpu),
      TEST(calls_that_move_more_than_they_compute_stay),
      TEST(operands_that_need_not_travel_tip_the_balance),
      TEST(the_cpus_pace_carries_over_to_calls_with_a_copy),
      TEST(slow_double_precision_stays),
      TEST(by_arguments_alone_only_clear_gains_count),
      TEST(sizes_do_not_overflow),
      TEST(cusolver_gets_no_matrix_of_over_2_to_the_31_elements),
      TEST(a_matrix_that_does_not_come_back_is_not_paid_for),
      TEST(decompositions_of_middle_size_go_to_the_gpu),
      TEST(a_crowd_keeps_both_sides_at_work),
      TEST(no_caller_takes_a_core_that_would_keep_the_others_waiting),
      TEST(a_tight_cap_keeps_calls_on_the_cpu),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace cost_model_test
