#include "cli/bench/report.h"

#include <algorithm>
#include <cmath>

namespace gpublas::bench {

void Report::add(const Variant& variant, const Results& results) {
  const bool absent = results.status == Results::Status::absent;
  if (results.status == Results::Status::crashed) {
    problems_.push_back(variant.peer + " failed: " + results.text);
  } else if (!results.text.empty()) {
    const std::string line = variant.peer + (absent ? ": skipped: " : ": ") + results.text;
    if (std::ranges::count(heading_, line) == 0) heading_.push_back(line);
  }
  if (absent) return;
  auto column = std::ranges::find(columns_, variant.peer, &Column::peer);
  if (column == columns_.end()) column = columns_.insert(column, {variant.peer, std::vector<Timing>(cases_.size())});
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Timing& timing = results.timings[i];
    Timing& best = column->best[i];
    if (timing.seconds > 0 && !timing.right) problems_.push_back(variant.peer + " is WRONG on " + cases_[i].name);
    if (!timing.right || (best.right && best.seconds <= timing.seconds)) continue;
    best = timing;
    variant.setting.copy(best.note.data(), best.note.size() - 1);
  }
}

void Report::print() const {
  std::puts("");
  for (const std::string& line : heading_) std::puts(line.c_str());
  if (!columns_.empty()) print_table();
  print_targets();
  for (const std::string& line : problems_) std::puts(line.c_str());
}

void Report::print_table() const {
  const Column& first = columns_.front();
  std::printf("\nMedian ms; in brackets, the speed of %s as a multiple of the peer's.\n%-32s %12s %9s %-8s",
              first.peer.c_str(), "case", first.peer.c_str(), "GFLOP/s", "ran on");
  for (std::size_t column = 1; column < columns_.size(); ++column) std::printf(" %19s", columns_[column].peer.c_str());
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Timing& own = first.best[i];
    std::printf("\n%-32s %12.5g %9.1f %-8s", cases_[i].name.c_str(), own.seconds * 1e3,
                own.right ? cases_[i].flops() / own.seconds / 1e9 : 0, own.note.data());
    for (std::size_t column = 1; column < columns_.size(); ++column) {
      const Timing& peer = columns_[column].best[i];
      if (peer.right && own.right) {
        std::printf(" %10.5g (%6.2f)", peer.seconds * 1e3, peer.seconds / own.seconds);
      } else {
        std::printf(" %19s", "-");
      }
    }
  }
  std::puts("\n");
}

void Report::print_targets() const {
  for (const Target& target : targets()) {
    const double speed = speed_for(target);
    if (speed == 0) continue;
    const std::string peer = target.peer + (target.relative_to.empty() ? "" : ", taking the plain case as 1");
    std::printf("%s: %s has %.2f times the speed of %s (%s); target %.2f %s\n", target.label.c_str(),
                target.ours.c_str(), speed, peer.c_str(),
                target.over == Target::Over::worst_case ? "worst case" : "geometric mean", target.least,
                speed >= target.least ? "met" : "MISSED");
  }
}

double Report::speed_for(const Target& target) const {
  const auto ours = std::ranges::find(columns_, target.ours, &Column::peer);
  const auto theirs = std::ranges::find(columns_, target.peer, &Column::peer);
  if (ours == columns_.end() || theirs == columns_.end()) return 0;
  const auto speed_on = [&](const std::string& name) {
    const std::size_t i = std::ranges::find(cases_, name, &Case::name) - cases_.begin();
    const bool ran = i < cases_.size() && ours->best[i].right && theirs->best[i].right;
    return ran ? theirs->best[i].seconds / ours->best[i].seconds : 0;
  };
  const double unit = target.relative_to.empty() ? 1 : speed_on(target.relative_to);
  double logs = 0;
  double worst = HUGE_VAL;
  for (const std::string& name : target.cases) {
    if (unit == 0 || speed_on(name) == 0) return 0;
    const double speed = speed_on(name) / unit;
    logs += std::log(speed);
    worst = std::min(worst, speed);
  }
  return target.over == Target::Over::worst_case ? worst : std::exp(logs / static_cast<double>(target.cases.size()));
}

void Report::write_csv(std::FILE* file) const {
  std::fputs("case,peer,seconds,gflops,note,gemm_error\n", file);
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    for (const auto& [peer, best] : columns_) {
      if (!best[i].right) continue;
      std::fprintf(file, "%s,%s,%.6g,%.6g,%s,%.2g\n", cases_[i].name.c_str(), peer.c_str(), best[i].seconds,
                   cases_[i].flops() / best[i].seconds / 1e9, best[i].note.data(), best[i].error);
    }
  }
}

}  // namespace gpublas::bench
