// Named sets of cases, and the speeds that the project aims for on them.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace gpublas::bench {

const std::map<std::string, std::vector<std::string>>& suites();

struct Target {
  std::string label;
  std::vector<std::string> cases;
  std::string peer;
  double least;  // the speed of gpublas over the peer's, as a geometric mean
};

std::vector<Target> targets();

}  // namespace gpublas::bench
