// Named sets of cases.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace gpublas::bench {

const std::map<std::string, std::vector<std::string>>& suites();

}  // namespace gpublas::bench
