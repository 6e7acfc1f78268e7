#include "os/linux/cgroup.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace gpublas::os {
namespace {

using Line = std::array<char, PATH_MAX>;

// The first two numbers in a cgroup's file; 0 for any that is absent, as in "max 100000".
std::array<long long, 2> read_numbers(const char* mount, const char* controller, std::string_view group,
                                      const char* name) {
  Line text{};
  std::snprintf(text.data(), text.size(), "%s%s%.*s/%s", mount, controller, static_cast<int>(group.size()),
                group.data(), name);
  std::FILE* file = std::fopen(text.data(), "re");
  if (file == nullptr) return {};
  const bool read = std::fgets(text.data(), text.size(), file) != nullptr;
  std::fclose(file);
  if (!read) return {};
  char* rest = nullptr;
  const long long first = std::strtoll(text.data(), &rest, 10);
  return {first, std::strtoll(rest, nullptr, 10)};
}

int group_limit(const char* mount, std::string_view group, bool version2) {
  const auto [quota, period] = version2 ? read_numbers(mount, "", group, "cpu.max")
                                        : std::array{read_numbers(mount, "/cpu", group, "cpu.cfs_quota_us")[0],
                                                     read_numbers(mount, "/cpu", group, "cpu.cfs_period_us")[0]};
  if (quota <= 0 || period <= 0) return kNoCpuLimit;
  return static_cast<int>(std::min<long long>((quota - 1) / period + 1, kNoCpuLimit));
}

bool lists(std::string_view controllers, std::string_view wanted) {
  for (std::size_t begin = 0; begin < controllers.size();) {
    const std::size_t end = std::min(controllers.find_first_of(":,", begin), controllers.size());
    if (controllers.substr(begin, end - begin) == wanted) return true;
    begin = end + 1;
  }
  return false;
}

// Calls visit(group, whether it is of version 2) for the groups that have this controller, and for their ancestors.
void for_each_group(const char* membership, std::string_view controller, auto visit) {
  std::FILE* file = std::fopen(membership, "re");
  if (file == nullptr) return;
  Line line{};
  while (std::fgets(line.data(), line.size(), file) != nullptr) {
    // "0::/group" in version 2, "4:cpu,cpuacct:/group" in version 1.
    const std::string_view entry(line.data(), std::strcspn(line.data(), "\n"));
    const std::size_t path = entry.find(":/");
    const bool version2 = entry.starts_with("0::");
    if (path == std::string_view::npos || !(version2 || lists(entry.substr(0, path), controller))) continue;
    for (std::string_view group = entry.substr(path + 1);; group = group.substr(0, group.rfind('/'))) {
      visit(group, version2);
      if (group.empty()) break;
    }
  }
  std::fclose(file);
}

}  // namespace

int cgroup_cpu_limit(const char* membership, const char* mount) {
  int limit = kNoCpuLimit;
  for_each_group(membership, "cpu", [&](std::string_view group, bool version2) {
    limit = std::min(limit, group_limit(mount, group, version2));
  });
  return limit;
}

std::size_t cgroup_memory_limit(const char* membership, const char* mount) {
  std::size_t limit = SIZE_MAX;
  for_each_group(membership, "memory", [&](std::string_view group, bool version2) {
    const long long own = version2 ? read_numbers(mount, "", group, "memory.max")[0]
                                   : read_numbers(mount, "/memory", group, "memory.limit_in_bytes")[0];
    if (own > 0) limit = std::min<std::size_t>(limit, own);
  });
  return limit;
}

}  // namespace gpublas::os
