// Calls without data, for code that looks only at sizes. They are named as on the benchmark's command line.
#pragma once

#include <string>

#include "cli/problems/case.h"
#include "support/numbers.h"

namespace unit {

inline gpublas::Call shape(const std::string& name) {
  gpublas::Call call = gpublas::problems::parse_case(name).call;
  static constexpr std::array<char, 1> kAnchor{};
  // Far from the inputs, which are null: overlapping vectors have no GPU path.
  call.c.point_at(kAnchor.data());
  return call;
}

// Of a Level 2 or 3 routine with a GPU path, in single precision, with any options. It is often lopsided.
inline std::string random_name(support::Random& random, int largest) {
  const std::string routine =
      random.one_of({"sgemm", "cgemm", "sgemmtr", "ssymm", "chemm", "csyrk", "cherk", "ssyr2k", "cher2k", "strmm",
                     "ctrmm", "strsm", "ctrsm", "cgemv", "chemv", "ctrsv", "sger"});
  const auto is = [&](const char* part) { return routine.find(part) != std::string::npos; };
  const auto size = [&] {
    return std::to_string(random.between(1, random.one_of({10, largest / 4, largest, largest})));
  };
  const auto maybe = [&](bool applies, const std::string& option) {
    return applies && random.between(0, 1) == 1 ? option : "";
  };
  const bool symmetric = is("ymm") || is("hemm");
  const bool triangular = routine.substr(1, 2) == "tr";
  std::string name = routine + ":" + size();
  name += "x" + size();
  name += "x" + size();
  name += maybe(is("gemm"), random.one_of({":nt", ":tn", ":tt"}));
  name += maybe(!is("gemm") && !symmetric && !is("hemv") && !is("ger"), routine[0] == 'c' ? ":c" : ":t");
  name += maybe(symmetric || is("trmm") || is("trsm"), ":right");
  name += maybe(!is("ge") || is("gemmtr"), ":upper");
  name += maybe(!triangular && !is("ger"), ":beta=2");
  return name + maybe(true, ":pad=3");
}

}  // namespace unit
