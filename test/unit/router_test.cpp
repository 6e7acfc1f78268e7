// The router's first guesses, before it has timed a call.
#include "route/choice/router.h"

#include <memory>

#include "unit/shapes.h"

#include "support/cmocka.h"

namespace router_test {
namespace {

using namespace gpublas;
using route::Reason;
using unit::shape;

constexpr route::CpuRates kServer{.double_flops = 640e9, .memory = 160e9};
constexpr gpu::Resources kDataCentreGpu{.rates = {50e9, 52e12, 52e12}, .grain = {}, .threads = 16, .memory = 1L << 36};
constexpr gpu::Resources kLaptopGpu{.rates = {12e9, 8e12, 0.125e12}, .grain = {}, .threads = 16, .memory = 1L << 32};

// A close race begins with a trial of the CPU, though the GPU is the favourite.
Reason guess(const gpu::Task& task, const gpu::Resources& gpu, route::CpuRates cpu = kServer) {
  const Reason reason = std::make_unique<route::Router>()->decide(task, {cpu, gpu, true}).reason;
  return reason == Reason::cpu_trial ? Reason::gpu_faster : reason;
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
    assert_int_equal(with_matrix(name, gpu::Memory::promised, kServer), Reason::gpu_faster);
    assert_int_equal(with_matrix(name, gpu::Memory::managed, kServer), Reason::gpu_faster);
    assert_int_equal(with_matrix(name, gpu::Memory::pinned, kServer), Reason::cpu_faster);
  }
  // The link outruns the memory of two cores.
  assert_int_equal(with_matrix("dgemv:16384", gpu::Memory::pinned, {80e9, 20e9}), Reason::gpu_faster);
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

void a_matrix_that_does_not_come_back_is_not_paid_for() {
  for (const std::string routine : {"ssyevd", "zheevd", "dsyev", "dsyevr"}) {
    const solvers::Task values(bench::parse_case(routine + ":2048:values").solver);
    const solvers::Task vectors(bench::parse_case(routine + ":2048").solver);
    assert_true(values.traffic.down < 32 * 2048 && vectors.traffic.down >= 4 * 2048 * 2048);
    assert_true(route::gpu_seconds(values, kDataCentreGpu) < route::gpu_seconds(vectors, kDataCentreGpu));
  }
}

// Sixteen threads take some 0.15 s for each, and a trial would throw that away.
void decompositions_of_middle_size_need_no_trial_of_the_cpu() {
  for (const char* name : {"dgesdd:1000", "dsyevd:1000", "dgelsd:1000"}) {
    const route::Machine machine{
        .cpu = route::rates_of_cores(16), .gpu = kDataCentreGpu, .gpu_ready = true, .has_loaded_kernels = true};
    const solvers::Task task(bench::parse_case(name).solver);
    assert_int_equal(std::make_unique<route::Router>()->decide(task, machine).reason, Reason::gpu_faster);
  }
}

route::Choice among_callers(const char* name, int callers, int threads_each) {
  gpu::Resources gpu = kDataCentreGpu;
  gpu.threads = threads_each;
  const route::Machine machine{route::rates_of_cores(threads_each), gpu, true, callers, 16};
  return std::make_unique<route::Router>()->decide(gpu::Task{shape(name)}, machine);
}

// As in scikit-learn's KMeans, where each thread has a core and a slice of the data.
void sixteen_cores_outrun_a_gpu_that_would_beat_each() {
  for (const char* name : {"dgemm:256x1000x256", "sgemm:256x256x784"}) {
    const route::Choice alone = among_callers(name, 1, 1);
    assert_true(alone.expected.gpu < alone.expected.cpu);
    assert_int_equal(among_callers(name, 16, 1).reason, Reason::cpu_faster);
  }
}

void callers_queue_where_the_gpu_outruns_all_the_cores() {
  for (const int threads_each : {1, 16}) {
    for (const int callers : {2, 16, 64}) {
      const route::Choice choice = among_callers("dgemm:2048", callers, threads_each);
      assert_int_equal(choice.reason, Reason::gpu_faster);
      assert_true(choice.patience() > (callers - 1) * choice.expected.gpu);
    }
  }
}

void no_caller_waits_for_longer_than_its_own_core_would_take() {
  const double on_one_core = route::cpu_seconds(gpu::Task{shape("dgemm:2048")}, route::rates_of_cores(1));
  for (const int callers : {1, 2, 16}) assert_true(among_callers("dgemm:2048", callers, 1).patience() < on_one_core);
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
      TEST(slow_double_precision_stays),
      TEST(by_arguments_alone_only_clear_gains_count),
      TEST(sizes_do_not_overflow),
      TEST(a_matrix_that_does_not_come_back_is_not_paid_for),
      TEST(decompositions_of_middle_size_need_no_trial_of_the_cpu),
      TEST(sixteen_cores_outrun_a_gpu_that_would_beat_each),
      TEST(callers_queue_where_the_gpu_outruns_all_the_cores),
      TEST(no_caller_waits_for_longer_than_its_own_core_would_take),
      TEST(a_tight_cap_keeps_calls_on_the_cpu),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace router_test
