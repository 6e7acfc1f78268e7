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

std::FILE* open_in_group(const char* mount, const char* controller, std::string_view group, const char* name) {
  Line path{};
  std::snprintf(path.data(), path.size(), "%s%s%.*s/%s", mount, controller, static_cast<int>(group.size()),
                group.data(), name);
  return std::fopen(path.data(), "re");
}

// The first two numbers after a label that begins a line; 0 for any that is absent, as in "max 100000".
std::array<long long, 2> read_numbers(const char* mount, const char* controller, std::string_view group,
                                      const char* name, std::string_view label = "") {
  std::FILE* file = open_in_group(mount, controller, group, name);
  if (file == nullptr) return {};
  std::array<char, 128> text{};
  bool is_found = false;
  while (!is_found && std::fgets(text.data(), text.size(), file) != nullptr)
    is_found = std::string_view(text.data()).starts_with(label);
  std::fclose(file);
  if (!is_found) return {};
  char* rest = nullptr;
  const long long first = std::strtoll(text.data() + label.size(), &rest, 10);
  return {first, std::strtoll(rest, nullptr, 10)};
}

// A group's use includes cached files and lazily freed pages, which it would drop. Above memory.high it is throttled.
std::size_t group_spare_memory(const char* mount, std::string_view group, bool version2) {
  constexpr long long kNoLimit = 1LL << 62;  // version 1 writes a little under 2^63
  const auto number = [&](const char* name, std::string_view label = "") {
    return read_numbers(mount, version2 ? "" : "/memory", group, name, label)[0];
  };
  long long limit = kNoLimit;
  for (const long long own :
       {number(version2 ? "memory.max" : "memory.limit_in_bytes"), version2 ? number("memory.high") : 0})
    limit = own > 0 ? std::min(own, limit) : limit;
  if (limit == kNoLimit) return SIZE_MAX;
  const long long used = number(version2 ? "memory.current" : "memory.usage_in_bytes");
  const long long cached = number("memory.stat", version2 ? "inactive_file " : "total_inactive_file ") +
                           number("memory.stat", version2 ? "active_file " : "total_active_file ");
  return std::clamp(limit - used + cached, 0LL, limit);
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

std::size_t cgroup_spare_memory(const char* membership, const char* mount) {
  std::size_t spare = SIZE_MAX;
  for_each_group(membership, "memory", [&](std::string_view group, bool version2) {
    spare = std::min(spare, group_spare_memory(mount, group, version2));
  });
  return spare;
}

}  // namespace gpublas::os
