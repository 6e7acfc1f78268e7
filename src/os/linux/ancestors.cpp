#include "os/linux/ancestors.h"

#include <glob.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace gpublas::os {
namespace {

// Calls use(rest) with the first entry of /proc/PROCESS/FILE that begins with the label and the separator.
bool with_entry(pid_t process, const char* file_name, char delimiter, const char* label, char separator, auto use) {
  std::array<char, 48> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", process, file_name);
  std::FILE* file = std::fopen(path.data(), "re");
  if (file == nullptr) return false;
  const std::size_t length = std::strlen(label);
  char* entry = nullptr;
  bool found = false;
  for (std::size_t capacity = 0; !found && getdelim(&entry, &capacity, delimiter, file) > 0;)
    found = std::strncmp(entry, label, length) == 0 && entry[length] == separator;
  if (found) use(entry + length + 1);
  std::free(entry);
  std::fclose(file);
  return found;
}

pid_t parent_of(pid_t process) {
  pid_t parent = 0;
  with_entry(process, "status", '\n', "PPid", ':',
             [&](const char* text) { parent = static_cast<pid_t>(std::strtol(text, nullptr, 10)); });
  return parent;
}

}  // namespace

pid_t find_ancestor(const std::function<bool(pid_t)>& accept) {
  pid_t process = getppid();
  while (process != 0 && !accept(process)) process = parent_of(process);
  return process;
}

pid_t find_sibling(const std::function<bool(pid_t)>& accept) {
  std::array<char, 48> pattern{};
  std::snprintf(pattern.data(), pattern.size(), "/proc/%d/task/*/children", getppid());
  glob_t lists{};
  glob(pattern.data(), GLOB_NOSORT, nullptr, &lists);
  pid_t found = 0;
  for (std::size_t number = 0; number < lists.gl_pathc && found == 0; ++number) {
    std::FILE* list = std::fopen(lists.gl_pathv[number], "re");
    if (list == nullptr) continue;
    for (pid_t child = 0; found == 0 && std::fscanf(list, "%d", &child) == 1;)  // NOLINT(*-string-to-number-conversion)
      found = accept(child) ? child : 0;
    std::fclose(list);
  }
  globfree(&lists);
  return found;
}

bool had_variable(pid_t process, const char* name) {
  return with_entry(process, "environ", '\0', name, '=', [](const char* /*value*/) {});
}

}  // namespace gpublas::os
