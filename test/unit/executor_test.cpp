// The engine on the simulated device: every order of events, every fault and every shortage gives the same result.
#include "gpu/executor.h"

#include <algorithm>
#include <vector>

#include "core/counters.h"
#include "cpu/builtin.h"
#include "route/through_host.h"
#include "simulator/program_memory.h"
#include "simulator/simulated_device.h"
#include "support/numbers.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace {

using namespace gpublas;
using Kind = gpu::Outcome::Kind;
using simulator::Options;
using simulator::SimulatedDevice;

constexpr Index kPlenty = 1 << 20;

// Small whole numbers, so that every order of summation gives the same bits.
class Problem {
 public:
  explicit Problem(const std::string& name, gpu::PerRole<gpu::Memory> memory = {}) : case_(bench::parse_case(name)) {
    support::Random random(1);
    Call& call = case_.call;
    for (const Role role : kRoles) {
      before_[role].resize(case_.count * stride(role) / sizeof(float));
      for (float& value : before_[role]) value = static_cast<float>(random.between(-3, 3));
      call[role].point_at(before_[role].data());
    }
    if (call.routine == Routine::trsm || call.routine == Routine::trsv) {
      // The solution, and each step towards it, is then whole too.
      call.diag = Diag::unit;
      Call product = call;
      product.routine = call.routine == Routine::trsm ? Routine::trmm : Routine::trmv;
      cpu::run(product);
    }
    expected_ = before_;
    for (const Role role : kRoles) call[role].point_at(expected_[role].data());
    if (!call.has_array(Role::b))
      call.b = call.routine == Routine::syrk || call.routine == Routine::herk ? call.a : Matrix();
    for (Index i = 0; i < case_.count; ++i) cpu::run(call_at_(i));
    for (const Role role : kRoles) {
      if (call.has_array(role)) call[role].data = simulator::allocate_for_program(memory[role], bytes(role));
    }
  }
  ~Problem() {
    for (const Role role : kRoles) {
      if (case_.call.has_array(role)) simulator::free_for_program(case_.call[role].data);
    }
  }
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  [[nodiscard]] Matrix bytes_of(Role role) const { return Matrix::of_bytes(case_.call[role].data, bytes(role)); }

  void restore() {
    for (const Role role : kRoles) {
      if (bytes(role) > 0) simulator::copy_for_program(case_.call[role].data, as_bytes(before_[role]), bytes(role));
    }
  }

  Kind run(gpu::Executor& executor) {
    restore();
    gpu::Task task{.call = case_.call, .count = case_.count, .call_at = &call_at_};
    gpu::examine(task);
    const Kind kind = executor.run(task, on_cpu).kind;
    for (const Role role : kRoles) {
      if (bytes(role) == 0 || kind == Kind::lost) continue;
      std::vector<float> actual(before_[role].size());
      simulator::copy_for_program(as_bytes(actual), case_.call[role].data, bytes(role));
      const auto& wanted = kind == Kind::no_memory || kind == Kind::elsewhere ? before_ : expected_;
      if (actual != wanted[role]) fail_msg("%s is wrong", case_.name.c_str());
    }
    return kind;
  }

 private:
  static void on_cpu(const Call& part) {
    gpu::Task task{part};
    gpu::examine(task);
    route::through_host(task, cpu::run);
  }
  static std::byte* as_bytes(std::vector<float>& values) { return reinterpret_cast<std::byte*>(values.data()); }
  [[nodiscard]] Index bytes(Role role) const { return std::ssize(before_[role]) * Index{sizeof(float)}; }
  [[nodiscard]] Index stride(Role role) const {
    const Matrix& matrix = case_.call[role];
    return matrix.ld * matrix.cols * matrix.element_size;
  }

  bench::Case case_;
  gpu::PerRole<std::vector<float>> before_, expected_;
  std::function<Call(Index)> call_at_ = [this](Index i) {
    Call call = case_.call;
    for (const Role role : kRoles) call[role].data += i * stride(role);
    return call;
  };
};

struct Machine {
  explicit Machine(const Options& options, const std::vector<int>& numbers = {0}, int threads = 1, MemoryCap cap = {})
      : executor([this, options](int number) { return open(options, number); }, numbers, threads, cap) {}

  // The executor destroys a device that is beyond use, so what tests ask about afterwards is kept here.
  struct Watched final : SimulatedDevice {
    Watched(const Options& options, bool& failed) : SimulatedDevice(options), failed_(failed) {}
    void leave() noexcept override {
      SimulatedDevice::leave();
      failed_ = failed_ || has_failed();
    }

   private:
    bool& failed_;
  };

  std::unique_ptr<gpu::Device> open(Options options, int number) {
    options.number = number;
    options.seed += static_cast<unsigned>(devices.size());
    return std::unique_ptr<gpu::Device>(devices.emplace_back(new Watched(options, has_failed)));
  }

  bool has_failed = false;
  std::vector<SimulatedDevice*> devices;
  gpu::Executor executor;
};

void any_order_of_events_gives_the_same_result() {
  using enum gpu::Memory;
  support::Random random(2);
  for (unsigned seed = 0; seed < 1500; ++seed) {
    const auto kind = [&] { return random.one_of({pageable, pageable, pageable, pageable, pinned, managed, device}); };
    Problem problem(unit::random_name(random, 70), {{kind(), kind(), kind()}});
    const Index memory = random.one_of<Index>({4000, 8000, 20000, kPlenty});
    Machine machine({.seed = seed}, random.one_of<std::vector<int>>({{0}, {0}, {0, 1}, {2, 1, 0}}),
                    random.between(1, 3), {.bytes = memory});
    assert_int_equal(problem.run(machine.executor), Kind::done);
    for (const SimulatedDevice* each : machine.devices) assert_true(each->peak_memory() <= memory);
  }
}

// The first device fails. Any others finish nothing that the CPU then does again.
void fail_each_operation(const std::string& name, Index memory, const std::vector<int>& numbers = {0},
                         gpu::PerRole<gpu::Memory> kinds = {}, Kind worst = Kind::failed) {
  Problem problem(name, kinds);
  for (const bool sticky : {false, true}) {
    bool met_the_worst = false;
    for (Index operation = 0;; ++operation) {
      Machine machine({.seed = static_cast<unsigned>(operation), .memory = memory}, numbers,
                      operation % 8 == 0 ? 2 : 1);
      machine.devices[0]->fail_after(operation, sticky);
      const Kind kind = problem.run(machine.executor);
      if (!machine.has_failed) break;
      assert_true(kind == Kind::failed || kind == worst);
      met_the_worst = met_the_worst || kind == worst;
      assert_int_equal(machine.executor.works(), !sticky || numbers.size() > 1);
      if (machine.executor.works()) assert_int_equal(problem.run(machine.executor), Kind::done);
    }
    assert_true(met_the_worst);
  }
}

void faults_in_products() {
  for (const char* name :
       {"sgemm:30x26x22:beta=2:pad=3", "sgemm:150x2x2:beta=2", "cherk:22:beta=2", "ssyr2k:1x40x3:t:upper:beta=2",
        "sgemmtr:22:beta=2", "chemm:18:right:beta=2", "sgemv:30:t:beta=2", "chemv:30:beta=2", "sger:30"}) {
    fail_each_operation(name, kPlenty);
  }
  fail_each_operation("sgemm:22x18x14:tn:beta=2", 2500);
  fail_each_operation("ssyrk:1x26x10:beta=2", 2500);
}

void faults_in_routines_that_work_in_place() {
  for (const std::string routine : {"strmm", "strsm"}) {
    for (const char* rest : {":36x20x1", ":36x9x1:upper", ":20x36x1:right", ":9x36x1:right:upper", ":90x2x1:t"}) {
      fail_each_operation(routine + rest, kPlenty);
    }
    fail_each_operation(routine + ":20x12x1", 2500);
  }
  fail_each_operation("strsv:40:upper:pad=1", kPlenty);
}

void faults_in_level1_and_batches() {
  for (const char* name : {"saxpy:900:pad=1", "sswap:900", "sdot:900:pad=1", "isamax:900", "sgemm:5x4x3:batch=30"}) {
    fail_each_operation(name, kPlenty);
  }
}

void faults_on_one_device_of_two() {
  for (const char* name : {"sgemm:70x66x12:beta=2", "strsm:20x70x1", "sswap:2000"})
    fail_each_operation(name, 6000, {0, 1});
}

void faults_with_operands_in_the_programs_memory() {
  using enum gpu::Memory;
  fail_each_operation("sgemm:30", kPlenty, {0}, {{pinned, pinned, pinned}});
  fail_each_operation("strsm:30", kPlenty, {0}, {{pinned, pinned, pinned}});
  fail_each_operation("ssymm:20:beta=2", kPlenty, {0}, {{device, managed, pageable}});
  fail_each_operation("ssyrk:20", kPlenty, {0}, {{pageable, pageable, device}});
  fail_each_operation("strmm:20", kPlenty, {0}, {{pageable, pageable, device}}, Kind::lost);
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

void a_reset_ends_promises_and_nothing_else() {
  Machine machine({}, {0, 1});
  Problem problem("sgemv:60");
  problem.restore();
  const auto uploads = [&] {
    const Index before = Counters::total(GPUBLAS_BYTES_UPLOADED);
    assert_int_equal(problem.run(machine.executor), Kind::done);
    return Counters::total(GPUBLAS_BYTES_UPLOADED) - before;
  };
  assert_true(machine.executor.promise(problem.bytes_of(Role::a)));
  assert_int_equal(uploads(), problem.bytes_of(Role::b).rows);
  machine.devices[1]->reset();
  assert_true(uploads() > problem.bytes_of(Role::a).rows);
  assert_int_equal(machine.devices.size(), 3);
}

void a_promise_that_fails_leaves_no_copy() {
  Problem problem("sgemv:40");
  problem.restore();
  for (Index operation = 0;; ++operation) {
    Machine machine({}, {0, 1}, 2);
    machine.devices[1]->fail_after(operation, false);
    const bool kept = machine.executor.promise(problem.bytes_of(Role::a));
    assert_int_equal(kept, !machine.has_failed);
    assert_int_equal(Counters::total(GPUBLAS_DEVICE_BYTES), kept ? 2 * problem.bytes_of(Role::a).rows : 0);
    if (kept) break;
    assert_int_equal(problem.run(machine.executor), Kind::done);
  }
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      TEST(any_order_of_events_gives_the_same_result),
      TEST(faults_in_products),
      TEST(faults_in_routines_that_work_in_place),
      TEST(faults_in_level1_and_batches),
      TEST(faults_on_one_device_of_two),
      TEST(faults_with_operands_in_the_programs_memory),
      TEST(devices_share_the_jobs),
      TEST(a_device_listed_twice_keeps_to_one_cap),
      TEST(an_operand_on_another_gpu_leaves_the_call_untouched),
      TEST(refused_allocations_lead_to_smaller_tiles),
      TEST(a_full_device_leaves_the_call_untouched),
      TEST(a_reset_ends_promises_and_nothing_else),
      TEST(a_promise_that_fails_leaves_no_copy),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
