#include "cli/bench/sweep.h"

#include <gpublas.h>

#include <algorithm>
#include <cmath>

#include "cli/bench/peer.h"
#include "cli/median.h"
#include "cli/own_library.h"
#include "cli/problems/check.h"
#include "core/stopwatch.h"

namespace gpublas::bench {
namespace {

// The first three have the numbers of gpublas_mode.
enum Contender : std::uint8_t { automatic, cpu, gpu, host };
constexpr std::array kContenders{automatic, cpu, gpu, host};
constexpr std::array kNames{"gpublas", "forced-cpu", "forced-gpu", "openblas"};

struct Times {
  std::array<double, kContenders.size()> of{HUGE_VAL, HUGE_VAL, HUGE_VAL, HUGE_VAL};

  [[nodiscard]] double over_host() const { return of[automatic] / of[host]; }
  [[nodiscard]] double over_forced() const { return of[automatic] / std::min(of[cpu], of[gpu]); }
};

std::unique_ptr<Runner> start(const char* peer) {
  const std::vector<Variant> variants = library_variants();
  return std::ranges::find(variants, peer, &Variant::peer)->start();
}

class Race {
 public:
  Race(double seconds_per_turn, int rounds) : budget_(seconds_per_turn), rounds_(rounds) {
    neighbour_->prepare(neighbours_work_);
  }

  Times time(const Case& chosen) {
    Times times;
    for (const Contender contender : kContenders) check(chosen, contender, times);
    const Problem problem(chosen);
    // The router learns from the first calls of a kind.
    for (int turn = 0; turn < 2; ++turn) take_turn(problem, automatic);
    std::array<std::vector<double>, kContenders.size()> turns;
    for (int round = 0; round < rounds_; ++round) {
      // Each leaves threads spinning for the next, so the order rotates.
      for (std::size_t turn = 0; turn < kContenders.size(); ++turn) {
        const Contender contender = kContenders[(turn + round) % kContenders.size()];
        double& median = times.of[contender];
        if (!takes_part(contender) || (median < HUGE_VAL && median > 2 * times.of[automatic])) continue;
        std::vector<double>& own = turns[contender];
        own.push_back(take_turn(problem, contender));
        std::ranges::sort(own);
        median = own[(own.size() - 1) / 2];
      }
    }
    return times;
  }

  [[nodiscard]] std::string place() const { return place_; }
  [[nodiscard]] bool all_right() const { return all_right_; }

 private:
  [[nodiscard]] bool takes_part(Contender contender) const { return contender != gpu || has_gpu_; }

  Runner& ready(const Problem& problem, Contender contender) {
    if (contender != host) set_mode_(static_cast<gpublas_mode>(contender));
    Runner& runner = contender == host ? *openblas_ : *gpublas_;
    if (!runner.prepare(problem)) throw std::invalid_argument("OpenBLAS cannot run " + problem.chosen().name);
    return runner;
  }

  void check(const Case& chosen, Contender contender, Times& times) {
    // A call this long is not cold for long enough to matter.
    constexpr double kLongCall = 0.1;
    if (!takes_part(contender)) return;
    const Problem problem(chosen);
    Runner& runner = ready(problem, contender);
    const Stopwatch watch;
    runner.run(problem);
    if (const double seconds = watch.seconds(); seconds > kLongCall && (contender == cpu || contender == host))
      times.of[contender] = seconds;
    runner.finish(problem);
    if (check_output(problem).right) return;
    std::printf("%s is WRONG on %s\n", kNames[contender], chosen.name.c_str());
    all_right_ = false;
  }

  double take_turn(const Problem& problem, Contender contender) {
    Runner& runner = ready(problem, contender);
    const auto run = [&, mixed = problem.chosen().mixed] {
      if (mixed) neighbour_->run(neighbours_work_);
      runner.run(problem);
    };
    const double seconds = is_lapack(problem.call().routine)
                               ? cli::median_seconds(run, budget_, [&] { problem.restore(); })
                               : cli::median_seconds(run, budget_);
    if (contender == automatic) place_ = runner.note();
    runner.finish(problem);
    return seconds;
  }

  double budget_;
  int rounds_;
  std::unique_ptr<Runner> openblas_ = start("openblas"), neighbour_ = start("openblas"), gpublas_ = start("gpublas");
  // Just large enough for OpenBLAS to use its threads, as a LAPACK routine between our calls would.
  Problem neighbours_work_{parse_case("dgemm:200")};
  os::SharedLibrary library_ = cli::own_library();
  decltype(&gpublas_set_mode) set_mode_ = reinterpret_cast<decltype(set_mode_)>(library_.symbol("gpublas_set_mode"));
  bool has_gpu_ = reinterpret_cast<decltype(&gpublas_warm_up)>(library_.symbol("gpublas_warm_up"))() != 0;
  std::string place_;
  bool all_right_ = true;
};

}  // namespace

bool sweep(const std::vector<Case>& cases, double seconds_per_turn, int rounds, std::FILE* csv) {
  Race race(seconds_per_turn, rounds);
  std::printf("%-32s %-12s %11s %11s %11s %11s  (median ms)\n", "case", "ran on", kNames[0], kNames[1], kNames[2],
              kNames[3]);
  if (csv != nullptr) std::fputs("case,peer,seconds\n", csv);
  std::vector<Times> all;
  for (const Case& chosen : cases) {
    const Times& times = all.emplace_back(race.time(chosen));
    std::printf("%-32s %-12s", chosen.name.c_str(), race.place().c_str());
    for (const Contender contender : kContenders) {
      const double seconds = times.of[contender];
      seconds < HUGE_VAL ? std::printf(" %11.5g", seconds * 1e3) : std::printf(" %11s", "-");
      if (csv != nullptr && seconds < HUGE_VAL)
        std::fprintf(csv, "%s,%s,%.6g\n", chosen.name.c_str(), kNames[contender], seconds);
    }
    std::puts("");
    std::fflush(stdout);
  }
  const auto compare = [&](const char* other, auto ratio) {
    std::vector<double> ratios(all.size());
    std::ranges::transform(all, ratios.begin(), ratio);
    const std::string& worst = cases[std::ranges::max_element(ratios) - ratios.begin()].name;
    std::ranges::sort(ratios);
    std::printf("Automatic mode's time over %s: %.3f as the median of %zu cases, and at most %.3f, for %s\n", other,
                ratios[ratios.size() / 2], ratios.size(), ratios.back(), worst.c_str());
  };
  std::puts("");
  compare("OpenBLAS's", &Times::over_host);
  compare("the better forced mode's", &Times::over_forced);
  return race.all_right();
}

}  // namespace gpublas::bench
