// The router on simulated machines, whose true speeds it is not told.
#include <cmath>
#include <map>
#include <memory>
#include <variant>

#include "route/choice/router.h"
#include "route/choice/start_account.h"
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
  double spinning = 0;  // what a call on the GPU loses while the host's threads spin
};

constexpr Hardware kDataCentre{"H100 and 16 cores", 16, {800e9, 120e9}, {52e9, 52e12, 52e12, 2.6e12}, 1};
constexpr Hardware kSpinning{"a host whose idle threads spin", 16, {800e9, 120e9}, kDataCentre.gpu, 1, 10e-3};
constexpr double kSpinSeconds = 0.11;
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

constexpr double kServiceSeconds = 0.6;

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

  // Returns the seconds that the calls took, without their noise.
  double call(const std::string& name, int times = 1) {
    const AnyTask& task = task_named(name);
    const double began = now;
    for (int i = 0; i < times; ++i) {
      const route::Choice choice = decide_and_start(task);
      const bool on_gpu = chooses_gpu(choice.reason);
      double seconds = on_gpu ? true_seconds(task).gpu : true_seconds(task).cpu;
      if (on_gpu && now < spins_until_) seconds += hardware.spinning;
      if (on_gpu && gpu_calls[name] % 4 != 0) seconds += most_calls_wait;
      if (std::exchange(was_on_gpu_, on_gpu) && !on_gpu) seconds += waking;
      const double loading_kernels = on_gpu && gpu_calls[name]++ == 0 ? 0.05 : 0;
      const double noise = random_.between(1, 20) == 1 ? 4 : 1 + random_.between(0, 100) / 2000.0;
      account_.forgo(router_->learn(choice, seconds * noise + loading_kernels));
      now += seconds;
      spins_until_ = on_gpu ? spins_until_ - (noise - 1) * seconds - loading_kernels : now + kSpinSeconds;
    }
    return now - began;
  }

  // Calls each in turn, and returns their time as a multiple of the CPU's.
  double share_of_cpu_time(std::initializer_list<const char*> names, int rounds) {
    double spent = 0, on_cpu = 0;
    for (int round = 0; round < rounds; ++round) {
      for (const char* name : names) {
        spent += call(name);
        on_cpu += true_seconds(task_named(name)).cpu;
      }
    }
    return spent / on_cpu;
  }

  [[nodiscard]] bool has_begun_start() const { return ready_at < HUGE_VAL; }

  Hardware hardware;
  double now = 0;
  double ready_at = HUGE_VAL;
  double most_calls_wait = 0;  // three in four, for another process's turn on the GPU
  double waking = 0;           // what the first call on the CPU after one on the GPU loses
  std::map<std::string, int> gpu_calls;

 private:
  [[nodiscard]] gpu::Resources resources(const gpu::Rates& rates) const {
    return {.rates = rates, .grain = {}, .threads = std::min(hardware.cores, 32), .memory = Index{4} << 30};
  }
  route::Choice decide(const AnyTask& any) {
    const bool is_ready = now >= ready_at;
    const route::Machine machine{.cpu = route::rates_of_cores(hardware.cores),
                                 .gpu = resources(is_ready ? hardware.gpu : gpu::Rates()),
                                 .gpu_ready = is_ready,
                                 .cores = hardware.cores,
                                 .now = now,
                                 .host_spins = hardware.spinning > 0};
    return std::visit([&](const auto& task) { return router_->decide(task, machine); }, any);
  }

  route::Choice decide_and_start(const AnyTask& task) {
    const route::Choice choice = decide(task);
    if (choice.reason != route::Reason::start_unpaid) return choice;
    const double saving = choice.expected.cpu - choice.expected.gpu;
    service_at_ = std::min(service_at_, now + kServiceSeconds);
    if (service_at_ - now > saving || !account_.repays(route::kChannelPrice, saving)) return choice;
    now = ready_at = std::max(now, service_at_) + route::kChannelPrice;
    return decide(task);
  }

  route::StartAccount account_;
  double service_at_ = HUGE_VAL;
  double spins_until_ = 0;
  bool was_on_gpu_ = false;
  std::unique_ptr<route::Router> router_ = std::make_unique<route::Router>();
  support::Random random_{1};
};

void expect_at_most(double ratio, double most, const Hardware& machine, const char* name) {
  if (ratio > most) fail_msg("%s, %s: %.3f is over %.2f", machine.name, name, ratio, most);
}

void every_call_settles_on_the_faster_side() {
  for (const Hardware& machine : kMachines) {
    Program program(machine);
    program.ready_at = 0;
    for (int round = 0; round < 200; ++round) {
      for (const char* name : kCalls) program.call(name);
    }
    for (const char* name : kCalls) {
      const auto [cpu, gpu] = program.true_seconds(task_named(name));
      const double mean = program.call(name, 4000) / 4000;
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

void a_short_program_never_waits_for_the_service() {
  for (const Hardware& machine : kMachines) {
    for (const char* name : {"sgemm:512", "dgemm:1024", "dgemv:8192", "dtrsv:8192"}) {
      Program program(machine);
      for (double spent = 0; spent < kServiceSeconds * 0.8;) spent += program.call(name);
      assert_false(program.has_begun_start());
    }
  }
}

void no_call_waits_for_the_start_unless_that_wins() {
  Program program(kDataCentre);
  const double on_cpu = program.true_seconds(task_named("dgemm:2048")).cpu;
  while (program.gpu_calls["dgemm:2048"] == 0)
    assert_true(program.call("dgemm:2048") < on_cpu + 1.1 * route::kChannelPrice);
  assert_true(program.now < 1.3 * kServiceSeconds);
  Program hasty(kDataCentre);
  assert_true(hasty.call("dgemm:8192") < hasty.true_seconds(task_named("dgemm:8192")).cpu);
  assert_int_equal(hasty.gpu_calls["dgemm:8192"], 1);
}

void one_call_that_cannot_repay_the_start_does_not_wait_for_it() {
  Program program(kDataCentre);
  assert_true(program.call("dgemm:5500") > kServiceSeconds / 2);
  assert_false(program.has_begun_start());
}

void a_great_slowness_is_believed_only_when_it_comes_again() {
  for (const bool comes_again : {false, true}) {
    Program program(kDataCentre);
    program.hardware.cpu.double_flops /= 1000;
    program.call("dgemm:400");
    if (comes_again) program.call("dgemm:400:nt");
    program.call("dgemm:1024");
    assert_int_equal(program.has_begun_start(), comes_again);
  }
}

void a_solver_is_loaded_once_that_is_paid_for() {
  Program program(kDataCentre);
  program.ready_at = 0;
  program.call("dpotrf:2048", 2);
  assert_int_equal(program.gpu_calls["dpotrf:2048"], 0);
  program.call("dpotrf:2048", 200);
  assert_true(program.gpu_calls["dpotrf:2048"] > 100);
  program.call("dsyevd:4096");
  assert_int_equal(program.gpu_calls["dsyevd:4096"], 1);
}

void expect_near_best(Program& program, const char* name, int times, double most) {
  const auto [cpu, gpu] = program.true_seconds(task_named(name));
  expect_at_most(program.call(name, times) / times / std::min(cpu, gpu), most, program.hardware, name);
}

// Every short trial of the GPU finds them spinning.
void spinning_threads_do_not_condemn_the_gpu() {
  constexpr std::array kEveryday{"sgemm:1024", "dgemm:1024", "sgemm:768", "dgemm:1500", "dgemm:2048"};
  Program in_turn(kSpinning), mixed(kSpinning);
  in_turn.ready_at = mixed.ready_at = 0;
  for (const char* name : kEveryday) {
    in_turn.call("dgemm:200");
    in_turn.call(name, 30);
    expect_near_best(in_turn, name, 300, 1.1);
  }
  for (int round = 0; round < 10; ++round) {
    for (const char* name : kEveryday) mixed.call(name);
  }
  for (const char* name : kEveryday) expect_near_best(mixed, name, 100, 1.1);
}

void threads_that_never_stop_spinning_count_against_the_gpu() {
  Program program(kSpinning);
  program.ready_at = 0;
  expect_at_most(program.share_of_cpu_time({"dgemm:200", "dgemm:1024"}, 5000), 1.03, kSpinning,
                 "large calls among small ones");
}

void a_gpu_that_is_only_sometimes_quick_is_left() {
  Program program(kDataCentre);
  program.ready_at = 0;
  program.most_calls_wait = 8e-3;
  const double mean = program.call("dgemm:1024", 5000) / 5000;
  expect_at_most(mean / program.true_seconds(task_named("dgemm:1024")).cpu, 1.03, kDataCentre, "dgemm:1024");
}

void a_call_that_started_a_slow_gpu_still_runs_on_the_cpu() {
  Program program(kLaptop);
  program.call("dgemm:8192", 3);
  program.call("sgemm:8192", 3);
  assert_true(program.has_begun_start());
  assert_int_equal(program.gpu_calls["dgemm:8192"], 0);
  assert_int_equal(program.gpu_calls["sgemm:8192"], 3);
}

void the_router_follows_a_gpu_that_becomes_busy_and_free() {
  Program program(kDataCentre);
  program.ready_at = 0;
  for (const double slowness : {1, 20, 1}) {
    program.hardware.gpu_slowness = slowness;
    program.call("dgemm:1024", 3000);
    expect_near_best(program, "dgemm:1024", 1000, 1.03);
  }
}

// The two are of one kind, and at some of these speeds each has its own faster side.
void sizes_on_both_sides_of_the_crossover_follow_a_gpu_that_slows() {
  for (int tenths = 10; tenths < 40; ++tenths) {
    Program program(kDataCentre);
    program.ready_at = 0;
    program.hardware.gpu_slowness = tenths / 10.0;
    program.share_of_cpu_time({"dgemm:400", "dgemm:660"}, 100);
    program.hardware.gpu_slowness = 8;
    expect_at_most(program.share_of_cpu_time({"dgemm:400", "dgemm:660"}, 1000), 1.08, kDataCentre, "two sizes in turn");
  }
}

// Its first call after the GPU's is slow too, as the host's threads wake.
void a_cpu_that_was_timed_at_a_bad_moment_is_soon_tried_again() {
  for (const char* name : {"dgemv:6000", "daxpy:1e7"}) {
    Program program(kDataCentre);
    program.ready_at = 0;
    program.hardware.cpu.memory /= 60;
    program.call(name, 3);
    program.hardware = kDataCentre;
    program.waking = 0.05;
    expect_near_best(program, name, 1000, 1.15);
  }
}

// As in a small neural network. At some of these speeds the larger product alone gains less than the waking costs.
void a_slight_gain_does_not_put_the_host_to_sleep() {
  for (int tenths = 10; tenths < 20; ++tenths) {
    Program program(kDataCentre);
    program.ready_at = 0;
    program.hardware.gpu_slowness = tenths / 10.0;
    program.waking = 200e-6;
    expect_at_most(program.share_of_cpu_time({"dgemm:200", "dgemm:640"}, 2000), 1.03, kDataCentre,
                   "a product that hardly gains, among smaller ones");
  }
}

void a_slight_loss_does_not_wake_it() {
  Program program(kDataCentre);
  program.ready_at = 0;
  program.waking = 400e-6;
  const auto [cpu, gpu] = program.true_seconds(task_named("dgemm:400"));
  assert_true(cpu < gpu);
  program.share_of_cpu_time({"dgemm:2048", "dgemm:400"}, 1000);
  assert_true(program.gpu_calls["dgemm:400"] > 900);
}

// Three kinds, of which a trial of any one would find the host asleep.
const std::initializer_list<const char*> kLayer{"dgemm:300", "dgemm:300:nt", "dgemm:300:tn"};

void a_cold_host_keeps_its_short_calls() {
  Program program(kDataCentre);
  program.ready_at = 0;
  program.hardware.cpu.double_flops /= 200;
  program.share_of_cpu_time(kLayer, 2);
  program.hardware = kDataCentre;
  program.share_of_cpu_time(kLayer, 20);
  for (const char* name : kLayer) assert_int_equal(program.gpu_calls[name], 0);
}

void short_calls_of_several_kinds_return_to_a_host_that_was_busy() {
  Program program(kDataCentre);
  program.ready_at = 0;
  program.waking = 1e-3;
  program.hardware.cpu.double_flops /= 10;
  assert_true(program.share_of_cpu_time(kLayer, 200) < 0.8);
  program.hardware = kDataCentre;
  program.share_of_cpu_time(kLayer, 3000);
  expect_at_most(program.share_of_cpu_time(kLayer, 3000), 1.05, kDataCentre, "three kinds in turn");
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
      TEST(a_short_program_never_waits_for_the_service),
      TEST(no_call_waits_for_the_start_unless_that_wins),
      TEST(one_call_that_cannot_repay_the_start_does_not_wait_for_it),
      TEST(a_great_slowness_is_believed_only_when_it_comes_again),
      TEST(a_solver_is_loaded_once_that_is_paid_for),
      TEST(spinning_threads_do_not_condemn_the_gpu),
      TEST(threads_that_never_stop_spinning_count_against_the_gpu),
      TEST(a_gpu_that_is_only_sometimes_quick_is_left),
      TEST(a_call_that_started_a_slow_gpu_still_runs_on_the_cpu),
      TEST(the_router_follows_a_gpu_that_becomes_busy_and_free),
      TEST(sizes_on_both_sides_of_the_crossover_follow_a_gpu_that_slows),
      TEST(a_cpu_that_was_timed_at_a_bad_moment_is_soon_tried_again),
      TEST(a_slight_gain_does_not_put_the_host_to_sleep),
      TEST(a_slight_loss_does_not_wake_it),
      TEST(a_cold_host_keeps_its_short_calls),
      TEST(short_calls_of_several_kinds_return_to_a_host_that_was_busy),
      TEST(timings_carry_over_to_other_sizes),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace machines_test
