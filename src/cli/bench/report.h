// The benchmark's table and CSV.
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "cli/bench/measure.h"

namespace gpublas::bench {

class Report {
 public:
  explicit Report(std::vector<Case> cases) : cases_(std::move(cases)) {}

  // The first peer is the one that the others are compared with.
  void add(const Variant& variant, const Results& results);

  void print() const;
  void write_csv(std::FILE* file) const;
  // No result was wrong and no peer crashed.
  [[nodiscard]] bool is_sound() const { return problems_.empty(); }

 private:
  struct Column {
    std::string peer;
    std::vector<Timing> best;
  };

  void print_table() const;
  void print_comparison(const Column& peer) const;

  std::vector<Case> cases_;
  std::vector<Column> columns_;
  std::vector<std::string> heading_;
  std::vector<std::string> problems_;
};

}  // namespace gpublas::bench
