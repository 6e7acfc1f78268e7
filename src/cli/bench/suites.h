// Named sets of cases, and the speeds that the project aims for on them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gpublas::bench {

const std::map<std::string, std::vector<std::string>>& suites();

struct Target {
  std::string label;
  std::vector<std::string> cases;
  std::string ours;
  std::string peer;
  double least;  // our speed over the peer's
  enum class Over : std::uint8_t { geometric_mean, worst_case } over = Over::worst_case;
  std::string relative_to{};  // a case, whose own ratio then counts as 1
};

std::vector<Target> targets();

}  // namespace gpublas::bench
