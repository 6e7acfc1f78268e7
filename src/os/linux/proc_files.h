// The kernel's reports in text.
#pragma once

#include <dirent.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gpublas::os {

// Until `visit` returns false. Each line ends with a null. False if the file cannot be read.
bool for_each_line(const char* path, auto visit) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "re"), std::fclose);
  if (!file) return false;
  bool begins_line = true;
  // The rest of a longer line is passed over.
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), file.get()) != nullptr;) {
    std::string_view text(line.data());
    const bool ends_line = text.ends_with('\n');
    if (ends_line) text.remove_suffix(1);
    if (begins_line && !visit(text)) break;
    begins_line = ends_line;
  }
  return std::ferror(file.get()) == 0;
}

// From a line such as "Threads:  4".
inline std::optional<std::size_t> number_listed(const char* path, std::string_view label, int base = 10) {
  std::optional<std::size_t> number;
  for_each_line(path, [&](std::string_view line) {
    if (line.starts_with(label)) number = std::strtoul(&line[label.size()], nullptr, base);
    return !number;
  });
  return number;
}

// From a line such as "VmSize:  1024 kB".
inline std::optional<std::size_t> bytes_listed(const char* path, std::string_view label) {
  const std::optional<std::size_t> kibibytes = number_listed(path, label);
  return kibibytes ? std::optional(*kibibytes << 10) : std::nullopt;
}

struct ListedMapping {
  std::uintptr_t begin, end;
  bool is_private_memory;  // readable, and of no file
  std::string_view name;
};

// Upwards, until `visit` returns false. False if they cannot be read.
bool for_each_mapping(auto visit) {
  return for_each_line("/proc/self/maps", [&](std::string_view line) {
    const auto next_word = [&] {
      const std::string_view word = line.substr(0, line.find(' '));
      line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
      return word;
    };
    char* dash = nullptr;
    const std::uintptr_t begin = std::strtoul(&next_word().front(), &dash, 16);
    const std::string_view rights = next_word();
    next_word();  // the offset
    next_word();  // the device
    const bool has_no_file = next_word() == "0";
    return visit(ListedMapping{begin, std::strtoul(dash + 1, nullptr, 16),
                               has_no_file && rights.starts_with('r') && rights.ends_with('p'), line});
  });
}

// With the beginning of each one's name. False if they cannot be listed.
bool for_each_descriptor(auto visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/thread-self/fd"), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    std::array<char, 64> name{};
    const ssize_t length = readlinkat(dirfd(folder.get()), entry->d_name, name.data(), name.size());
    if (length > 0)
      visit(static_cast<int>(std::strtol(entry->d_name, nullptr, 10)), std::string_view(name.data(), length));
  }
  return folder != nullptr;
}

}  // namespace gpublas::os
