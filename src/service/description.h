// What a service says of itself, for people.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace gpublas::service {

struct Description {
  bool suits_this_process;
  std::vector<std::pair<std::string, std::string>> lines;  // labels and texts
};

}  // namespace gpublas::service
