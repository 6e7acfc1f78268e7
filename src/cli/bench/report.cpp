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
  for (std::size_t column = 1; column < columns_.size(); ++column) print_comparison(columns_[column]);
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

void Report::print_comparison(const Column& peer) const {
  const Column& first = columns_.front();
  double logs = 0, least = HUGE_VAL;
  int count = 0;
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    if (!first.best[i].right || !peer.best[i].right) continue;
    const double speed = peer.best[i].seconds / first.best[i].seconds;
    logs += std::log(speed);
    least = std::min(least, speed);
    ++count;
  }
  if (count < 2) return;
  std::printf("%s has %.2f times the speed of %s (geometric mean of %d cases), and at least %.2f times\n",
              first.peer.c_str(), std::exp(logs / count), peer.peer.c_str(), count, least);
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
