#pragma once

#include <fcntl.h>

#include <string>
#include <string_view>
#include <vector>

#include "os/machine.h"
#include "service/posix.h"

namespace gpublas::service {

// Empty if it cannot be read.
inline std::string read_text(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, os::kPage> part{};
  for (ssize_t bytes = 0; (bytes = read(file.get(), part.data(), part.size())) > 0;) text.append(part.data(), bytes);
  return text;
}

inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(std::min(lines.back().size() + 1, text.size())))
    lines.push_back(text.substr(0, text.find('\n')));
  return lines;
}

}  // namespace gpublas::service
