// The router on calls that were timed on a real GPU, and on machines that change under it.
#include "route/choice/router.h"

#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "support/cmocka.h"

namespace router_test {
namespace {

using namespace gpublas::route;

struct Timed {
  Question question;
  PerSide<double> seconds, after_change;
};

class Program {
 public:
  // Returns the seconds that it took.
  double call(const Timed& call, double stall = 0) {
    const Choice choice = router_->choose(call.question);
    const Side side = chooses_gpu(choice.reason) ? Side::gpu : Side::cpu;
    if (choice.reason == Reason::gpu_faster || choice.reason == Reason::cpu_faster)
      assert_int_equal(side == Side::gpu, choice.cost.gpu < choice.cost.cpu);
    const double seconds = (std::exchange(side_, side) == side ? call.seconds : call.after_change)[side];
    router_->observe(call.question, side, seconds + stall);
    return seconds;
  }

  Side choose(const Timed& call) { return chooses_gpu(router_->choose(call.question).reason) ? Side::gpu : Side::cpu; }
  void observe(const Timed& call, Side side, double seconds) { router_->observe(call.question, side, seconds); }

  // Their time over that of the faster side.
  double slowness(const Timed& each, int calls) {
    double seconds = 0;
    for (int i = 0; i < calls; ++i) seconds += call(each);
    return seconds / calls / std::min(each.seconds.cpu, each.seconds.gpu);
  }

 private:
  std::unique_ptr<Router> router_ = std::make_unique<Router>();
  Side side_ = Side::cpu;
};

// As bench/traces.py writes it.
std::vector<Timed> read_trace(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string heading;
  std::getline(file, heading);
  std::vector<Timed> calls;
  for (Timed call; file >> call.question.kind >> call.question.broad_class;) {
    for (PerSide<double>* times : {&call.question.modelled, &call.seconds, &call.after_change}) {
      file >> times->cpu >> times->gpu;
      *times = {1e-6 * times->cpu, 1e-6 * times->gpu};
    }
    calls.push_back(call);
  }
  return calls;
}

// Of a router that knows each kind's total on each side, and the sides in turn.
double best_in_hindsight(const std::vector<Timed>& calls) {
  std::map<std::uint64_t, double> gains;
  for (const Timed& call : calls) gains[call.question.kind] += call.seconds.cpu - call.seconds.gpu;
  PerSide<double> forced;
  double by_kind = 0;
  for (Side last = Side::cpu; const Timed& call : calls) {
    const Side side = gains[call.question.kind] > 0 ? Side::gpu : Side::cpu;
    by_kind += (std::exchange(last, side) == side ? call.seconds : call.after_change)[side];
    forced = {forced.cpu + call.seconds.cpu, forced.gpu + call.seconds.gpu};
  }
  return std::min({by_kind, forced.cpu, forced.gpu});
}

void real_programs_come_close_to_the_best_choice_in_hindsight() {
  std::vector<std::filesystem::path> traces{std::filesystem::directory_iterator(std::getenv("TRACES")), {}};
  std::ranges::sort(traces);
  double logarithms = 0, worst = 0;
  for (const std::filesystem::path& path : traces) {
    const std::vector<Timed> calls = read_trace(path);
    Program program;
    double seconds = 0;
    for (const Timed& call : calls) seconds += program.call(call);
    const double ratio = seconds / best_in_hindsight(calls);
    print_message("%s: %zu calls, %.3f\n", path.stem().c_str(), calls.size(), ratio);
    logarithms += std::log(ratio);
    worst = std::max(worst, ratio);
  }
  const double mean = std::exp(logarithms / static_cast<double>(traces.size()));
  print_message("geometric mean %.4f\n", mean);
  assert_true(mean < 1.05 && worst < 1.15);
}

// The model makes both sides take a millisecond, or as many as `scale` says.
Timed call_that_takes(double on_cpu, double on_gpu, double scale = 1e-3) {
  const PerSide<double> modelled{scale, scale}, seconds{scale * on_cpu, scale * on_gpu};
  return {{1, 2, modelled}, seconds, {seconds.cpu + 150e-6, seconds.gpu + 150e-6}};
}

void any_call_settles_on_the_faster_side() {
  for (const double scale : {2e-4, 1e-2, 10.0}) {
    for (const double on_cpu : {0.4, 1.0, 2.0, 30.0}) {
      for (const double on_gpu : {0.25, 0.7, 3.0, 50.0}) {
        Program program;
        program.slowness(call_that_takes(on_cpu, on_gpu, scale), 20000);
        const double slowness = program.slowness(call_that_takes(on_cpu, on_gpu, scale), 20000);
        if (slowness > 1.05) fail_msg("%g against %g, at %g s: %g", on_cpu, on_gpu, scale, slowness);
      }
    }
  }
}

void a_gpu_that_becomes_busy_and_then_free_is_followed() {
  Program program;
  for (const double on_gpu : {0.5, 20.0, 0.5, 3.0, 0.5}) {
    program.slowness(call_that_takes(1.5, on_gpu), 3000);
    assert_true(program.slowness(call_that_takes(1.5, on_gpu), 500) < 1.05);
  }
}

void a_stall_does_not_condemn_a_side() {
  for (const int stalled : {0, 1, 20}) {
    Program program;
    Timed call = call_that_takes(3, 1);
    call.question.modelled = call.seconds;
    for (int i = 0; i <= stalled; ++i) program.call(call, i == stalled ? 0.08 : 0);
    assert_true(program.slowness(call, 20) < 1.01);
  }
}

void a_crowd_soon_returns_after_a_bunch_of_stalls() {
  Program program;
  Timed call = call_that_takes(1, 0.3);
  call.question.modelled = call.after_change = call.seconds;
  call.question.callers = 16;
  call.question.has_helpers = false;
  for (int i = 0; i < 16; ++i) program.observe(call, Side::gpu, 0.05);
  program.slowness(call, 2000);
  assert_true(program.slowness(call, 100) < 1.1);
}

// Ranks that call at once queue at the GPU in any order, and each step lasts until the slowest is done. Returns the
// steps' time over that of the faster side.
double slowness_of_ranks(int count, double first_in_queue, double last_in_queue) {
  constexpr int kSteps = 2000;
  Timed call = call_that_takes(1, first_in_queue);
  call.question = {.kind = 1, .broad_class = 2, .modelled = call.seconds, .has_helpers = false, .ranks = count};
  const double wait_for_each = (last_in_queue - first_in_queue) * call.seconds.cpu / (count - 1);
  std::vector<Program> ranks(count);
  std::mt19937 random(count);
  double total = 0;
  for (int step = 0; step < kSteps; ++step) {
    std::ranges::shuffle(ranks, random);
    double slowest = 0;
    for (int ahead = 0; Program & rank : ranks) {
      const Side side = rank.choose(call);
      const double seconds = call.seconds[side] + (side == Side::gpu ? wait_for_each * ahead++ : 0);
      rank.observe(call, side, seconds);
      slowest = std::max(slowest, seconds);
    }
    total += slowest;
  }
  return total / kSteps / (call.seconds.cpu * std::min(last_in_queue, 1.0));
}

void ranks_take_the_gpu_only_as_far_as_the_slowest_gains() {
  for (const int count : {2, 4, 16}) {
    for (const double last_in_queue : {0.4, 0.8, 1.3, 2.2, 4.0}) {
      const double slowness = slowness_of_ranks(count, 0.3, last_in_queue);
      if (slowness > 1.05) fail_msg("%d ranks, of which the last takes %g: %g", count, last_in_queue, slowness);
    }
  }
}

void a_long_call_is_believed_at_once_and_speaks_for_other_sizes() {
  Program program;
  Timed call = call_that_takes(10, 1, 2);
  program.call(call);
  call.question.kind = 3;
  assert_true(program.slowness(call, 3) < 1.01);
}

void a_slight_gain_does_not_change_the_side() {
  Program program;
  Timed for_gpu = call_that_takes(0.3, 0.2), for_cpu = call_that_takes(0.2, 0.4);
  for_cpu.question = {3, 4};
  double seconds = 0;
  for (Timed* call : {&for_gpu, &for_cpu}) call->question.modelled = call->seconds;
  for (int i = 0; i < 1000; ++i) seconds += program.call(for_gpu) + program.call(for_cpu);
  assert_true(seconds < 1.03 * 1000 * (for_gpu.seconds.cpu + for_cpu.seconds.cpu));
}

}  // namespace

int run_all() {
  const CMUnitTest tests[] = {TEST(real_programs_come_close_to_the_best_choice_in_hindsight),
                              TEST(any_call_settles_on_the_faster_side),
                              TEST(a_gpu_that_becomes_busy_and_then_free_is_followed),
                              TEST(a_stall_does_not_condemn_a_side),
                              TEST(a_crowd_soon_returns_after_a_bunch_of_stalls),
                              TEST(ranks_take_the_gpu_only_as_far_as_the_slowest_gains),
                              TEST(a_long_call_is_believed_at_once_and_speaks_for_other_sizes),
                              TEST(a_slight_gain_does_not_change_the_side)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

}  // namespace router_test
