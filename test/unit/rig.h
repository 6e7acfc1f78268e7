// Problems with exact results, and executors on simulated devices to run them.
#pragma once

#include <algorithm>
#include <variant>
#include <vector>

#include "cli/problems/check.h"
#include "core/counters.h"
#include "cpu/builtin.h"
#include "gpu/executor.h"
#include "route/on_cpu.h"
#include "route/through_cpu_memory.h"
#include "simulator/program_memory.h"
#include "simulator/simulated_device.h"
#include "solvers/solve.h"
#include "support/numbers.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace unit {

using namespace gpublas;
using Kind = gpu::Outcome::Kind;
using simulator::Options;
using simulator::SimulatedDevice;

inline constexpr Index kPlenty = 1 << 20;

// Small whole numbers, so that every order of summation gives the same bits.
class Problem {
 public:
  explicit Problem(const std::string& name, gpu::PerRole<gpu::Memory> memory = {}) : case_(problems::parse_case(name)) {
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

  [[nodiscard]] const Matrix& operand(Role role) const { return case_.call[role]; }
  [[nodiscard]] Matrix bytes_of(Role role) const { return Matrix::of_bytes(case_.call[role].data, bytes(role)); }

  void restore() {
    for (const Role role : kRoles) {
      if (bytes(role) > 0) simulator::copy_for_program(case_.call[role].data, as_bytes(before_[role]), bytes(role));
    }
  }

  // A Shortage lasts as long as the executor runs.
  template <class Shortage = std::monostate>
  Kind run(gpu::Executor& executor) {
    restore();
    gpu::Task task{.call = case_.call, .count = case_.count, .call_at = &call_at_, .is_in_crowd = is_in_crowd};
    gpu::examine(task);
    const Kind kind = [&] {
      [[maybe_unused]] const Shortage shortage;
      return executor.run(task, on_cpu).kind;
    }();
    for (const Role role : kRoles) {
      if (bytes(role) == 0 || kind == Kind::lost) continue;
      std::vector<float> actual(before_[role].size());
      simulator::copy_for_program(as_bytes(actual), case_.call[role].data, bytes(role));
      const auto& wanted = kind == Kind::no_memory || kind == Kind::elsewhere ? before_ : expected_;
      if (actual != wanted[role]) fail_msg("%s is wrong", case_.name.c_str());
    }
    return kind;
  }

  bool is_in_crowd = false;

 private:
  static void on_cpu(const Call& part) {
    gpu::Task task{part};
    gpu::examine(task);
    route::through_cpu_memory(task, cpu::run);
  }
  static std::byte* as_bytes(std::vector<float>& values) { return reinterpret_cast<std::byte*>(values.data()); }
  [[nodiscard]] Index bytes(Role role) const { return std::ssize(before_[role]) * Index{sizeof(float)}; }
  [[nodiscard]] Index stride(Role role) const {
    const Matrix& matrix = case_.call[role];
    return matrix.ld * matrix.cols * matrix.element_size;
  }

  problems::Case case_;
  gpu::PerRole<std::vector<float>> before_, expected_;
  std::function<Call(Index)> call_at_ = [this](Index i) {
    Call call = case_.call;
    for (const Role role : kRoles) call[role].data += i * stride(role);
    return call;
  };
};

class LapackProblem {
 public:
  explicit LapackProblem(const char* name) : problem_(problems::parse_case(name)) {}

  template <class Shortage = std::monostate>
  Kind run(gpu::Executor& executor) {
    problem_.restore();
    const solvers::Task task(problem_.solver()->call());
    task.call.set_info(0);
    const Kind kind = [&] {
      [[maybe_unused]] const Shortage shortage;
      solvers::Report report;
      return solve(executor, task, report).kind;
    }();
    if (kind != Kind::done) route::run_on_cpu(task.call);
    if (!problems::check_output(problem_).right) fail_msg("%s is wrong", problem_.chosen().name.c_str());
    return kind;
  }

 private:
  problems::Problem problem_;
};

struct Machine {  // NOLINT(clang-analyzer-optin.performance.Padding): the executor must come last
  explicit Machine(const Options& options, const std::vector<int>& numbers = {0}, int threads = 1, MemoryCap cap = {})
      : pool(threads - 1),
        executor([this, options](int number) { return open(options, number); }, numbers, pool, threads, cap) {}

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
  WorkerPool pool;
  gpu::Executor executor;
};

}  // namespace unit
