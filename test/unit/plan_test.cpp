// Plans at a real GPU's scale, which need no memory to make.
#include <cmath>

#include "cpu/builtin.h"
#include "gpu/planners/planner.h"
#include "gpu/planners/product_layout.h"
#include "gpu/planners/product_order.h"
#include "unit/rig.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace plan_test {
namespace {

using namespace gpublas;
using unit::shape;

constexpr Index kGiB = Index{1} << 30;

gpu::Resources with_memory(Index memory) { return {.rates = {}, .grain = {}, .threads = 16, .memory = memory}; }

double bytes_of(const std::deque<gpu::TransferStep>& steps, std::size_t count = SIZE_MAX) {
  double bytes = 0;
  for (std::size_t i = 0; i < std::min(count, steps.size()); ++i) bytes += static_cast<double>(steps[i].on_cpu.bytes());
  return bytes;
}

// What a staircase adds to a triangle.
double slack(const Call& call, Role role) {
  const Matrix& matrix = call[role];
  return call.is_triangle(role) ? static_cast<double>(matrix.rows * gpu::Grain().tile_edge * matrix.element_size) : 0;
}

// All the jobs, on one device. Each element of the output comes down once, and the router's price covers the uploads.
gpu::Plan checked_plan(const Call& call, Index memory) {
  const gpu::Task task{call};
  const gpu::Planner& planner = *gpu::planner_for(task);
  const gpu::Layout layout =
      planner.layout(task, with_memory(memory)).value();  // NOLINT(bugprone-unchecked-optional-access)
  assert_true(layout.bytes() <= memory);
  const std::unique_ptr<gpu::Schedule> schedule = planner.schedule(task, layout, with_memory(memory));
  gpu::PlanBuilder builder(task, layout, {}, nullptr, {});
  for (Index job = 0; job < schedule->jobs(); ++job) {
    schedule->write(job, builder);
    builder.end_job();
  }
  const gpu::Traffic predicted = gpu::traffic(task, layout);
  const double down = bytes_of(builder.plan().downloads());
  assert_true(down >= predicted.down && down <= predicted.down + slack(call, Role::c));
  const double staircases = slack(call, Role::a) * static_cast<double>(layout.spaces[Role::a].times_sent);
  assert_true(bytes_of(builder.plan().uploads()) <= predicted.up + staircases);
  return std::move(builder.plan());
}

void operands_that_fit_are_sent_once() {
  support::Random random(1);
  for (int i = 0; i < 500; ++i) {
    Call call = shape(unit::random_name(random, 40000));
    call.b.data = call.c.data;  // or it could be taken for a Gram product
    const double once = call.bytes_touched(Role::a) + call.bytes_touched(Role::b) +
                        (gpu::loads_output(call) ? call.bytes_touched(Role::c) : 0);
    const double up = bytes_of(checked_plan(call, 70 * kGiB).uploads());
    assert_true(up >= once && up <= once + slack(call, Role::a));
  }
}

void larger_ones_stream_within_the_memory() {
  support::Random random(2);
  for (int i = 0; i < 500; ++i) checked_plan(shape(unit::random_name(random, 20000)), random.one_of({kGiB / 16, kGiB}));
  for (const char* name : {"dgemm:200000", "dsyrk:200000", "dtrsm:200000", "dsymv:200000"})
    checked_plan(shape(name), 16 * kGiB);
}

// No method can send less than about 2 m n k / sqrt(memory) elements.
void streaming_sends_little_more_than_it_must() {
  const Call call = shape("dgemm:32768");
  const double least = 2 * call.multiply_adds() / std::sqrt(2.0 * kGiB / sizeof(double)) * sizeof(double);
  assert_true(bytes_of(checked_plan(call, 2 * kGiB).uploads()) < 2 * least);
}

void compute_begins_early() {
  for (const char* name : {"dgemm:8192", "dsymm:8192", "dsyrk:8192", "dtrsm:8192", "dgemm:512x512x262144",
                           "dgemm:262144x512x512", "dgemm:512x262144x512"}) {
    const gpu::Plan plan = checked_plan(shape(name), 70 * kGiB);
    const std::size_t uploads = plan.kernels(gpu::Queue::compute).front().after[ordinal(gpu::Queue::upload)];
    assert_true(uploads > 0 && bytes_of(plan.uploads(), uploads) < bytes_of(plan.uploads()) / 8);
  }
}

void downloads_begin_before_the_end() {
  for (const char* name : {"dgemm:8192", "dtrsm:8192", "dtrmm:8192", "dgemm:16384x16384x256"}) {
    const gpu::Plan plan = checked_plan(shape(name), 70 * kGiB);
    assert_true(static_cast<double>(plan.downloads().back().on_cpu.bytes()) < bytes_of(plan.downloads()) / 10);
  }
}

void strips_widen_and_then_taper_where_the_gpu_sets_the_pace() {
  const gpu::Task task{shape("sgemm:16384")};
  const gpu::Resources resources = with_memory(70 * kGiB);
  const gpu::Layout layout = gpu::product_layout(task, resources).value_or(gpu::Layout());
  const std::vector<gpu::ProductJob> jobs = gpu::order_product(task, layout, resources);
  assert_true(jobs.size() < 12 && jobs.back().block.area() <= task.call.c.whole().area() / 32);
  for (const gpu::ProductJob& job : jobs) assert_true(job.block.rows.size() % 256 == 0);
}

// On an H100, leads from 0.36 to 0.64 of C are forecast to tie, and the smaller ones measure slower.
void a_near_tie_goes_to_the_larger_lead() {
  const gpu::Task task{shape("dgemm:16384")};
  for (const double link : {47e9, 54e9}) {
    gpu::Resources resources = with_memory(70 * kGiB);
    resources.rates = {.link = link, .double_flops = 52.2e12};
    const gpu::Layout layout = gpu::product_layout(task, resources).value_or(gpu::Layout());
    assert_true(gpu::order_product(task, layout, resources).front().block.area() > task.call.c.whole().area() / 2);
  }
}

void a_gram_product_is_half_the_work() {
  const Call call = shape("dgemm:8192:tn");
  const gpu::Plan plan = checked_plan(call, 70 * kGiB);
  double flops = 0;
  for (const gpu::Queue queue : {gpu::Queue::compute, gpu::Queue::second_compute}) {
    for (const gpu::KernelStep& step : plan.kernels(queue)) flops += step.own ? 0 : step.call.flops();
  }
  assert_true(flops >= call.flops() / 2 && flops < 0.55 * call.flops());
  assert_true(bytes_of(plan.uploads()) == call.bytes_touched(Role::a));
}

// A job writes two regions, and the CPU must finish each once.
void a_gram_product_survives_a_fault_at_any_step() {
  constexpr Index kOrder = 26, kTerms = 9;
  const std::vector<float> x(kOrder * kTerms, 1);
  const Matrix factor = Matrix::of(x.data(), kOrder, kTerms, kOrder);
  for (const Index memory : {Index{2500}, unit::kPlenty}) {
    for (Index operation = 0;; operation += 3) {
      unit::Machine machine({.memory = memory}, {0}, 1);
      machine.devices[0]->fail_after(operation, false);
      std::vector<float> c(kOrder * kOrder, 1);
      const Call call{.routine = Routine::gemm,
                      .precision = Precision::s,
                      .op_b = Op::transpose,
                      .alpha = Scalar(1.0F),
                      .beta = Scalar(2.0F),
                      .a = factor,
                      .b = factor,
                      .c = Matrix::of(c.data(), kOrder, kOrder, kOrder)};
      const unit::Kind kind = machine.executor.run({call}, cpu::run).kind;
      assert_int_equal(kind, machine.has_failed ? unit::Kind::failed : unit::Kind::done);
      assert_true(c == std::vector<float>(c.size(), kTerms + 2));
      if (!machine.has_failed) break;
    }
  }
}

void too_little_memory_gives_no_plan() {
  for (const char* name : {"dgemm:5000", "dtrsm:50000"}) {
    const gpu::Task task{shape(name)};
    assert_false(gpu::planner_for(task)->layout(task, with_memory(100000)).has_value());
  }
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(operands_that_fit_are_sent_once),
      TEST(larger_ones_stream_within_the_memory),
      TEST(streaming_sends_little_more_than_it_must),
      TEST(compute_begins_early),
      TEST(downloads_begin_before_the_end),
      TEST(a_gram_product_is_half_the_work),
      TEST(a_gram_product_survives_a_fault_at_any_step),
      TEST(too_little_memory_gives_no_plan),
      TEST(strips_widen_and_then_taper_where_the_gpu_sets_the_pace),
      TEST(a_near_tie_goes_to_the_larger_lead),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace plan_test
