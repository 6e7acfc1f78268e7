#include "cli/bench/measure.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <span>
#include <system_error>

#include "cli/median.h"
#include "cli/problems/check.h"
#include "cli/problems/problem.h"
#include "core/stopwatch.h"

namespace gpublas::bench {
namespace {

// Memory that a forked child writes and its parent reads.
template <class T>
std::span<T> shared_array(std::size_t count) {
  void* memory = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  return {static_cast<T*>(memory), count};
}

struct Verdict {
  Results::Status status;
  std::array<char, 256> text;
};

Timing time_case(Runner& runner, const Case& each, double budget) {
  // Beyond this, warming up is lost in the noise and repeats would take minutes.
  constexpr double kLongRun = 4;
  Problem problem(each, runner.allocator(each));
  const Call& call = problem.call();
  if (!runner.prepare(problem)) return {};
  const bool restores = is_lapack(call.routine);
  Timing timing{.right = true};
  const auto check = [&] {
    runner.fetch_result(call);
    for (const Index i : std::set{Index{0}, each.count - 1}) {
      const Accuracy accuracy = check_output(problem, i, runner.input_rounding());
      timing.right = timing.right && accuracy.right;
      timing.error = accuracy.error;
    }
  };
  const auto renew = [&] {
    if (each.fresh_output) problem.renew_output();
    problem.restore();
  };
  renew();
  const Stopwatch watch;
  runner.run(problem);
  timing.seconds = watch.seconds();
  check();
  if (timing.seconds < kLongRun) {
    // The router learns from the first calls of a kind.
    for (int i = 0; i < 3 && watch.seconds() < 1; ++i) {
      problem.restore();
      runner.run(problem);
    }
    timing.seconds = cli::median_seconds([&] { runner.run(problem); }, budget,
                                         each.fresh_output || restores ? renew : std::function<void()>());
    if (problem.is_repeatable() || restores) check();
  }
  runner.finish(problem);
  timing.seconds = runner.reported_seconds(call, timing.seconds);
  runner.note().copy(timing.note.data(), timing.note.size() - 1);
  return timing;
}

void run_child(const Variant& variant, const std::vector<Case>& cases, double budget, std::span<Timing> timings,
               Verdict& verdict) {
  std::unique_ptr<Runner> runner;
  std::string text;
  try {
    runner = variant.start();
    for (std::size_t i = 0; i < cases.size(); ++i) {
      std::fprintf(stderr, "%-10s %-9s %-32s", variant.peer.c_str(), variant.setting.c_str(), cases[i].name.c_str());
      timings[i] = time_case(*runner, cases[i], budget);
      if (timings[i].seconds == 0) {
        std::fputs("  no such routine\n", stderr);
      } else {
        std::fprintf(stderr, "%12.4f ms%s\n", timings[i].seconds * 1e3, timings[i].right ? "" : "  WRONG RESULT");
      }
    }
    text = runner->describe();
    verdict.status = Results::Status::complete;
  } catch (const std::exception& error) {
    text = error.what();
    verdict.status = runner ? Results::Status::crashed : Results::Status::absent;
  }
  text.copy(verdict.text.data(), verdict.text.size() - 1);
}

}  // namespace

Results measure(const Variant& variant, const std::vector<Case>& cases, double seconds_per_case) {
  const std::span<Timing> timings = shared_array<Timing>(cases.size());
  Verdict& verdict = shared_array<Verdict>(1)[0];
  const pid_t child = fork();
  if (child == -1) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) {
    run_child(variant, cases, seconds_per_case, timings, verdict);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  const std::string text = WIFSIGNALED(status) ? "signal " + std::to_string(WTERMSIG(status)) : verdict.text.data();
  return {verdict.status, text, {timings.begin(), timings.end()}};
}

}  // namespace gpublas::bench
