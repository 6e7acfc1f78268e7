// Plans at a real GPU's scale, which need no memory to make.
#include <cmath>

#include "gpu/planners/planner.h"
#include "support/numbers.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace {

using namespace gpublas;

constexpr Index kGiB = Index{1} << 30;

gpu::Resources with_memory(Index memory) { return {.rates = {}, .grain = {}, .threads = 16, .memory = memory}; }

gpu::Plan checked_plan(const Call& call, Index memory) {
  gpu::Plan plan = gpu::plan_gemm(call, with_memory(memory)).value();  // NOLINT(bugprone-unchecked-optional-access)
  assert_true(plan.device_bytes() <= memory);
  assert_true(static_cast<double>(plan.bytes_up()) ==
              gpu::workload(call, with_memory(memory)).value_or(gpu::Workload()).bytes_up);

  Index downloaded = 0;
  for (const gpu::TransferStep& step : plan.downloads()) downloaded += step.of_output.area();
  assert_int_equal(downloaded, call.c.rows * call.c.cols);

  Index multiply_adds = 0;
  for (const gpu::Queue queue : gpu::kQueues) {
    for (const gpu::KernelStep& step : plan.kernels(queue)) {
      const Range terms = transposes(call.op_a) ? step.a.region.rows : step.a.region.cols;
      multiply_adds += step.c.region.area() * terms.size();
    }
  }
  assert_int_equal(multiply_adds, call.c.rows * call.c.cols * call.depth());
  return plan;
}

Call random_shape(support::Random& random, int largest) {
  const auto size = [&] { return random.between(1, random.one_of({10, largest / 20, largest})); };
  const auto op = [&] { return random.one_of({Op::none, Op::transpose}); };
  return unit::gemm_shape(size(), size(), size(), op(), op());
}

void operands_that_fit_are_sent_once() {
  support::Random random(1);
  for (int i = 0; i < 300; ++i) {
    const Call call = random_shape(random, 40000);
    assert_int_equal(checked_plan(call, 70 * kGiB).bytes_up(), call.a.bytes() + call.b.bytes());
  }
}

void larger_ones_stream_within_the_memory() {
  support::Random random(2);
  for (int i = 0; i < 300; ++i) checked_plan(random_shape(random, 20000), random.one_of({kGiB / 16, kGiB}));
  checked_plan(unit::gemm_shape(200000, 200000, 200000), 16 * kGiB);
}

// No method can send less than about 2 m n k / sqrt(memory) elements.
void streaming_sends_little_more_than_it_must() {
  const Call call = unit::gemm_shape(32768, 32768, 32768);
  const double least = 2 * call.multiply_adds() / std::sqrt(2.0 * kGiB / sizeof(double)) * sizeof(double);
  assert_true(static_cast<double>(checked_plan(call, 2 * kGiB).bytes_up()) < 2 * least);
}

void compute_begins_early_and_downloads_before_the_end() {
  const Call call = unit::gemm_shape(8192, 8192, 8192);
  const gpu::Plan plan = checked_plan(call, 70 * kGiB);
  Index awaited = 0;
  const std::size_t uploads = plan.kernels(gpu::Queue::compute).front().after[ordinal(gpu::Queue::upload)];
  for (std::size_t i = 0; i < uploads; ++i) awaited += plan.uploads()[i].host.bytes();
  assert_true(awaited > 0 && awaited < plan.bytes_up() / 10);
  assert_true(plan.downloads().back().host.bytes() < plan.bytes_down() / 10);
}

void too_little_memory_gives_no_plan() {
  assert_false(gpu::plan_gemm(unit::gemm_shape(5000, 5000, 5000), with_memory(100000)).has_value());
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(operands_that_fit_are_sent_once),          TEST(larger_ones_stream_within_the_memory),
      TEST(streaming_sends_little_more_than_it_must), TEST(compute_begins_early_and_downloads_before_the_end),
      TEST(too_little_memory_gives_no_plan),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
