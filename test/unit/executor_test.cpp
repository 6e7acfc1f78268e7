// The engine on the simulated device: every order of events, every fault and every shortage gives the same result.
#include "gpu/executor.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/builtin.h"
#include "simulator/simulated_device.h"
#include "support/numbers.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace {

using namespace gpublas;
using Kind = gpu::Outcome::Kind;
using simulator::Options;
using simulator::SimulatedDevice;

// Small whole numbers, so that every order of summation gives the same bits.
class Problem {
 public:
  explicit Problem(const Call& shape) : call_(shape) {
    support::Random random(1);
    const auto fill = [&](Matrix& matrix, std::vector<float>& values) {
      values.resize(matrix.ld * matrix.cols * matrix.element_size / sizeof(float));
      for (float& value : values) value = static_cast<float>(random.between(-3, 3));
      matrix.data = reinterpret_cast<std::byte*>(values.data());
    };
    fill(call_.a, a_);
    fill(call_.b, b_);
    fill(call_.c, c_);
    before_ = c_;
    cpu::run(call_);
    expected_ = c_;
  }

  Kind run(gpu::Executor& executor) {
    std::ranges::copy(before_, c_.begin());
    const Kind kind = executor.run(call_, cpu::run).kind;
    const std::vector<float>& wanted = kind == Kind::no_memory || kind == Kind::reset ? before_ : expected_;
    if (call_.routine == Routine::iamax) assert_memory_equal(c_.data(), wanted.data(), sizeof(Index));
    assert_true(c_ == wanted);
    return kind;
  }

 private:
  Call call_;
  std::vector<float> a_, b_, c_, before_, expected_;
};

Call product(Index m, Index n, Index k, Op op_a = Op::none, Op op_b = Op::none) {
  Call call = unit::gemm_shape<float>(m, n, k, op_a, op_b);
  call.beta = Scalar(2.0F);
  call.c.ld += 3;
  return call;
}

Call level1(Routine routine, Index n) {
  const Matrix vector{nullptr, 1, n, 2, sizeof(float)};
  const Matrix result{nullptr, 1, 1, 1, routine == Routine::iamax ? Index{sizeof(Index)} : Index{sizeof(float)}};
  return {.routine = routine,
          .alpha = Scalar(3.0F),
          .a = vector,
          .b = routine == Routine::dot ? vector : Matrix(),
          .c = routine == Routine::axpy ? vector : result};
}

struct Machine {
  explicit Machine(const Options& options, int threads = 1, MemoryCap cap = {})
      : device(new SimulatedDevice(options)), executor(std::unique_ptr<gpu::Device>(device), threads, cap) {}

  SimulatedDevice* device;
  gpu::Executor executor;
};

void any_order_of_events_gives_the_same_result() {
  support::Random random(2);
  for (unsigned seed = 0; seed < 300; ++seed) {
    const auto op = [&] { return random.one_of({Op::none, Op::transpose}); };
    Problem problem(product(random.between(1, 70), random.between(1, 70), random.between(1, 70), op(), op()));
    const Index memory = random.one_of({2000, 6000, 20000, 1 << 20});
    Machine machine({.seed = seed}, random.between(1, 3), {.bytes = memory});
    assert_int_equal(problem.run(machine.executor), Kind::done);
    assert_true(machine.device->peak_memory() <= memory);
  }
}

void fail_each_operation(const Call& shape, Index memory) {
  Problem problem(shape);
  for (const bool sticky : {false, true}) {
    Index operation = 0;
    for (;; ++operation) {
      Machine machine({.seed = static_cast<unsigned>(operation), .memory = memory}, operation % 8 == 0 ? 2 : 1);
      machine.device->fail_after(operation, sticky);
      const Kind kind = problem.run(machine.executor);
      if (!machine.device->has_failed()) break;
      assert_int_equal(kind, sticky ? Kind::broken : Kind::failed);
      if (!sticky) assert_int_equal(problem.run(machine.executor), Kind::done);
    }
    assert_true(operation > 20);
  }
}

void faults_in_a_resident_product() { fail_each_operation(product(30, 26, 22), 1 << 20); }
void faults_in_a_streamed_product() { fail_each_operation(product(22, 18, 14, Op::transpose), 2500); }
void faults_in_columns_longer_than_a_chunk() { fail_each_operation(product(150, 2, 2), 1 << 20); }

void faults_in_level1() {
  for (const Routine routine : {Routine::axpy, Routine::dot, Routine::iamax}) {
    fail_each_operation(level1(routine, 900), 1 << 20);
  }
}

void refused_allocations_lead_to_smaller_tiles() {
  Machine machine({.largest_allocation = 5000});
  assert_int_equal(Problem(product(60, 60, 60)).run(machine.executor), Kind::done);
}

void a_full_device_leaves_the_call_untouched() {
  for (const Options& options : {Options{.memory = 100}, Options{.largest_allocation = 0}}) {
    Machine machine(options);
    assert_int_equal(Problem(product(60, 60, 60)).run(machine.executor), Kind::no_memory);
    assert_int_equal(Problem(level1(Routine::axpy, 900)).run(machine.executor), Kind::no_memory);
  }
}

void a_reset_leaves_the_call_untouched() {
  Machine machine({});
  Problem problem(product(20, 20, 20));
  assert_int_equal(problem.run(machine.executor), Kind::done);
  machine.device->reset();
  assert_int_equal(problem.run(machine.executor), Kind::reset);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(any_order_of_events_gives_the_same_result),
      TEST(faults_in_a_resident_product),
      TEST(faults_in_a_streamed_product),
      TEST(faults_in_columns_longer_than_a_chunk),
      TEST(faults_in_level1),
      TEST(refused_allocations_lead_to_smaller_tiles),
      TEST(a_full_device_leaves_the_call_untouched),
      TEST(a_reset_leaves_the_call_untouched),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
