// Real child processes, under a time limit, with their output captured.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace process {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct Finished {
  int status = 0;  // as waitpid() gives it
  std::string out;
  std::string err;
};

// `environment` holds NAME=VALUE words, which are added to this process's own.
Finished run(const Words& command, const Words& environment = {});
// The same, but the test fails unless the exit status is 0.
Finished succeed(const Words& command, const Words& environment = {});

// A path that the build passes in this environment variable.
std::string built(const char* variable);

// A setting under which a child meets no service that an earlier one has started.
std::string with_own_service();

int count(std::string_view text, std::string_view part);
void expect_count(const std::string& text, const std::string& part, int times);

}  // namespace process
