// The router on simulated machines, whose true speeds it is not told.
#include <cmath>
#include <map>
#include <memory>
#include <variant>

#include "route/choice/router.h"
#include "unit/shapes.h"

#include "support/cmocka.h"

namespace machines_test {
namespace {

using namespace gpublas;
using route::PerSide;

struct Hardware {
  const char* name;
  int cores;
  route::CpuRates cpu;
  gpu::Rates gpu;       // as it reports them once started
  double gpu_slowness;  // beyond those
};

constexpr Hardware kDataCentre{"H100 and 16 cores", 16, {800e9, 120e9}, {52e9, 52e12, 52e12, 2.6e12}, 1};
constexpr Hardware kLaptop{"laptop with slow doubles", 8, {250e9, 35e9}, {12e9, 8e12, 0.125e12, 200e9}, 1};
constexpr std::array kMachines{
    kDataCentre,
    kLaptop,
    Hardware{"64 fast cores and an old GPU", 64, {6e12, 400e9}, {12e9, 11e12, 5.5e12, 700e9}, 1},
    Hardware{"a host BLAS that ignores its 16 cores", 16, {30e9, 9e9}, {25e9, 15e12, 15e12, 1.2e12}, 1},
    Hardware{"a GPU that another program keeps busy", 16, {800e9, 120e9}, {52e9, 52e12, 52e12, 2.6e12}, 5},
    Hardware{"a GPU on one PCIe lane", 4, {150e9, 25e9}, {1e9, 20e12, 0.3e12, 400e9}, 1},
};

constexpr std::array kCalls{"sgemm:256",   "sgemm:512",   "sgemm:1024",  "sgemm:4096",          "dgemm:256",
                            "dgemm:512",   "dgemm:1024",  "dgemm:4096",  "dgemm:8192x8192x16",  "dgemm:64x64x8192",
                            "zgemm:1024",  "dsyrk:2048",  "strsm:2048",  "dtrsm:4096x16x1",     "dgemv:8192",
                            "dtrsv:8192",  "daxpy:1e7",   "sdot:1e8",    "dgemm:4096x4096x128", "dgetrf:512",
                            "sgetrf:4096", "dpotrf:4096", "dgeqrf:1024", "dsyevd:2048",         "dgetrs:4096x4096x1"};

// Parsing a name takes longer than routing the call.
using AnyTask = std::variant<gpu::Task, solvers::Task>;
const AnyTask& task_named(const std::string& name) {
  static std::map<std::string, AnyTask> tasks;
  if (!tasks.contains(name)) {
    const bench::Case named = bench::parse_case(name);
    tasks.emplace(name,
                  is_lapack(named.call.routine) ? AnyTask(solvers::Task(named.solver)) : gpu::Task{unit::shape(name)});
  }
  return tasks.at(name);
}

class Program {
 public:
  explicit Program(const Hardware& machine) : hardware(machine) {}

  [[nodiscard]] PerSide<double> true_seconds(const AnyTask& any) const {
    const auto seconds = [this](const auto& task) -> PerSide<double> {
      // No host shares a triangular solve of one vector among threads.
      const double serial = task.call.routine == Routine::trsv ? std::sqrt(hardware.cores) * 2 : 1;
      return {serial * route::cpu_seconds(task, hardware.cpu),
              hardware.gpu_slowness * route::gpu_seconds(task, resources(hardware.gpu)).value_or(HUGE_VAL)};
    };
    return std::visit(seconds, any);
  }

  // Returns the seconds that the calls took, without their disturbances.
  double call(const std::string& name, int times = 1) {
    const AnyTask& task = task_named(name);
    double total = 0;
    for (int i = 0; i < times; ++i) {
      route::Choice choice = decide(task);
      if (chooses_gpu(choice.reason) && !started) {
        started = true;
        choice = decide(task);
      }
      const bool on_gpu = chooses_gpu(choice.reason);
      const double seconds = on_gpu ? true_seconds(task).gpu : true_seconds(task).cpu;
      const double loading_kernels = on_gpu && gpu_calls[name]++ == 0 ? 0.05 : 0;
      const double noise = random_.between(1, 20) == 1 ? 4 : 1 + random_.between(0, 100) / 2000.0;
      router_->learn(choice, seconds * noise + loading_kernels);
      total += seconds;
    }
    return total;
  }

  Hardware hardware;
  bool started = false;
  std::map<std::string, int> gpu_calls;

 private:
  [[nodiscard]] gpu::Resources resources(const gpu::Rates& rates) const {
    return {.rates = rates, .grain = {}, .threads = std::min(hardware.cores, 32), .memory = Index{4} << 30};
  }
  route::Choice decide(const AnyTask& any) {
    const route::Machine machine{route::rates_of_cores(hardware.cores),
                                 resources(started ? hardware.gpu : gpu::Rates()), started};
    return std::visit([&](const auto& task) { return router_->decide(task, machine); }, any);
  }

  std::unique_ptr<route::Router> router_ = std::make_unique<route::Router>();
  support::Random random_{1};
};

void expect_at_most(double ratio, double most, const Hardware& machine, const char* name) {
  if (ratio > most) fail_msg("%s, %s: %.3f is over %.2f", machine.name, name, ratio, most);
}

void every_call_settles_on_the_faster_side() {
  for (const Hardware& machine : kMachines) {
    Program program(machine);
    program.started = true;
    for (int round = 0; round < 200; ++round) {
      for (const char* name : kCalls) program.call(name);
    }
    for (const char* name : kCalls) {
      const auto [cpu, gpu] = program.true_seconds(task_named(name));
      const double mean = program.call(name, 1000) / 1000;
      expect_at_most(mean / cpu, 1.05, machine, name);
      expect_at_most(mean / gpu, 1.12, machine, name);
    }
  }
}

void learning_costs_little() {
  for (const Hardware& machine : kMachines) {
    for (const char* name : kCalls) {
      Program program(machine);
      const double mean = program.call(name, 100) / 100;
      expect_at_most(mean / program.true_seconds(task_named(name)).cpu, 1.08, machine, name);
    }
  }
}

void a_short_program_never_starts_the_gpu() {
  for (const Hardware& machine : kMachines) {
    for (const char* name : {"sgemm:512", "dgemm:1024", "dgemv:8192", "dtrsv:8192"}) {
      Program program(machine);
      for (double spent = 0; spent < route::kGpuStartSeconds * 0.7;) spent += program.call(name);
      assert_false(program.started);
    }
  }
}

void the_start_comes_once_it_is_paid_for() {
  Program program(kDataCentre);
  double spent = 0;
  while (!program.started) spent += program.call("dgemm:2048");
  assert_true(spent > 0.9 * route::kGpuStartSeconds && spent < 1.3 * route::kGpuStartSeconds);
  Program hasty(kDataCentre);
  hasty.call("dgemm:8192");
  assert_int_equal(hasty.gpu_calls["dgemm:8192"], 1);
}

void a_call_that_started_a_slow_gpu_still_runs_on_the_cpu() {
  Program program(kLaptop);
  program.call("dgemm:8192", 3);
  program.call("sgemm:8192", 3);
  assert_true(program.started);
  assert_int_equal(program.gpu_calls["dgemm:8192"], 0);
  assert_int_equal(program.gpu_calls["sgemm:8192"], 3);
}

void the_router_follows_a_gpu_that_becomes_busy_and_free() {
  Program program(kDataCentre);
  program.started = true;
  for (const double slowness : {1, 20, 1}) {
    program.hardware.gpu_slowness = slowness;
    program.call("dgemm:1024", 3000);
    const auto [cpu, gpu] = program.true_seconds(task_named("dgemm:1024"));
    expect_at_most(program.call("dgemm:1024", 1000) / 1000 / std::min(cpu, gpu), 1.03, program.hardware, "dgemm:1024");
  }
}

// As in a factorisation, where no size comes twice.
void timings_carry_over_to_other_sizes() {
  for (const Hardware& machine : kMachines) {
    Program program(machine);
    double spent = 0;
    double on_cpu = 0;
    for (int order = 16384; order > 256; order -= 128) {
      const std::string name = "dgemm:" + std::to_string(order) + "x" + std::to_string(order) + "x128";
      spent += program.call(name);
      on_cpu += program.true_seconds(task_named(name)).cpu;
    }
    expect_at_most(spent / on_cpu, 1.08, machine, "shrinking updates");
  }
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {
      TEST(every_call_settles_on_the_faster_side),
      TEST(learning_costs_little),
      TEST(a_short_program_never_starts_the_gpu),
      TEST(the_start_comes_once_it_is_paid_for),
      TEST(a_call_that_started_a_slow_gpu_still_runs_on_the_cpu),
      TEST(the_router_follows_a_gpu_that_becomes_busy_and_free),
      TEST(timings_carry_over_to_other_sizes),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace machines_test
