#include "route/router.h"

#include <climits>

#include "unit/shapes.h"

#include "support/cmocka.h"

namespace {

using namespace gpublas;
using route::Reason;
using unit::gemm_shape;

constexpr route::CpuRates kServer{.double_flops = 640e9, .memory = 160e9};
constexpr gpu::Resources kDataCentreGpu{.rates = {50e9, 52e12, 52e12}, .grain = {}, .threads = 16, .memory = 1L << 36};
constexpr gpu::Resources kLaptopGpu{.rates = {12e9, 8e12, 0.125e12}, .grain = {}, .threads = 16, .memory = 1L << 32};

Reason once_started(const Call& call, const gpu::Resources& gpu) {
  return route::Router(kServer).decide(call, gpu, true);
}

void large_products_go_to_the_gpu() {
  assert_int_equal(once_started(gemm_shape(2048, 2048, 2048), kDataCentreGpu), Reason::gpu_faster);
  assert_int_equal(once_started(gemm_shape(200, 200, 200), kDataCentreGpu), Reason::cpu_faster);
}

void calls_that_move_more_than_they_compute_stay() {
  assert_int_equal(once_started(gemm_shape(30000, 30000, 2), kDataCentreGpu), Reason::cpu_faster);
  assert_int_equal(once_started(gemm_shape(30000, 1, 30000), kDataCentreGpu), Reason::cpu_faster);
  const Matrix vector{nullptr, 1, 1'000'000'000, 1, sizeof(float)};
  const Call dot{.routine = Routine::dot, .a = vector, .b = vector, .c = {nullptr, 1, 1, 1, sizeof(float)}};
  assert_int_equal(once_started(dot, kDataCentreGpu), Reason::cpu_faster);
}

void slow_double_precision_stays() {
  assert_int_equal(once_started(gemm_shape<double>(8192, 8192, 8192), kLaptopGpu), Reason::cpu_faster);
  assert_int_equal(once_started(gemm_shape<float>(8192, 8192, 8192), kLaptopGpu), Reason::gpu_faster);
}

void the_start_waits_until_it_is_paid_for() {
  route::Router router(kServer);
  const Call call = gemm_shape(2048, 2048, 2048);
  int refused = 0;
  while (router.decide(call, kDataCentreGpu, false) == Reason::start_unpaid) ++refused;
  const double spent = refused * route::cpu_seconds(call, kServer);
  assert_true(spent > 0.9 * route::kGpuStartSeconds && spent < 1.5 * route::kGpuStartSeconds);
  assert_int_equal(route::Router(kServer).decide(gemm_shape(8192, 8192, 8192), kDataCentreGpu, false),
                   Reason::gpu_faster);
}

void sizes_do_not_overflow() {
  assert_int_equal(once_started(gemm_shape(65536, 65536, 65536), kDataCentreGpu), Reason::gpu_faster);
  assert_int_equal(once_started(gemm_shape(4096, 4096, INT_MAX), kDataCentreGpu), Reason::gpu_faster);
}

void a_tight_cap_keeps_calls_on_the_cpu() {
  gpu::Resources capped = kDataCentreGpu;
  capped.memory = 1 << 20;
  assert_int_equal(once_started(gemm_shape(8192, 8192, 8192), capped), Reason::cpu_faster);
  capped.memory = 1000;
  assert_int_equal(once_started(gemm_shape(8192, 8192, 8192), capped), Reason::no_gpu_memory);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(large_products_go_to_the_gpu), TEST(calls_that_move_more_than_they_compute_stay),
      TEST(slow_double_precision_stays),  TEST(the_start_waits_until_it_is_paid_for),
      TEST(sizes_do_not_overflow),        TEST(a_tight_cap_keeps_calls_on_the_cpu),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
