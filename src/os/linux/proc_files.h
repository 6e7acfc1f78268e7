// The kernel's reports in text.
#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace gpublas::os {

// From a line such as "VmSize:  1024 kB".
inline std::optional<std::size_t> bytes_listed(const char* path, std::string_view label) {
  std::FILE* file = std::fopen(path, "re");
  if (file == nullptr) return std::nullopt;
  std::optional<std::size_t> bytes;
  for (std::array<char, 128> line{}; !bytes && std::fgets(line.data(), line.size(), file) != nullptr;) {
    if (std::string_view(line.data()).starts_with(label))
      bytes = std::strtoul(line.data() + label.size(), nullptr, 10) << 10;
  }
  std::fclose(file);
  return bytes;
}

}  // namespace gpublas::os
