#include "process/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "support/cmocka.h"

namespace process {
namespace {

constexpr unsigned kSecondsAllowed = 240;

std::string contents(int file) {
  std::string text(lseek(file, 0, SEEK_END), '\0');
  text.resize(pread(file, text.data(), text.size(), 0));
  close(file);
  return text;
}

// CMocka cuts long messages short, and the cause is at the end.
const char* tail(const std::string& text) {
  return text.c_str() + text.size() - std::min<std::size_t>(text.size(), 400);
}

}  // namespace

Finished run(const Words& command, const Words& environment) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const int out = memfd_create("stdout", MFD_CLOEXEC);
  const int err = memfd_create("stderr", MFD_CLOEXEC);
  // Processes that share such a file can otherwise write over each other.
  for (const int file : {out, err}) fcntl(file, F_SETFL, O_APPEND);
  const pid_t child = fork();
  assert_int_not_equal(child, -1);
  if (child == 0) {
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    for (const std::string& word : environment) putenv(const_cast<char*>(word.c_str()));
    alarm(kSecondsAllowed);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {status, contents(out), contents(err)};
}

Finished succeed(const Words& command, const Words& environment) {
  Finished finished = run(command, environment);
  if (finished.status != 0) {
    fail_msg("%s ended with status %#x\n%s%s", command[0].c_str(), finished.status, tail(finished.err),
             tail(finished.out));
  }
  return finished;
}

std::string built(const char* variable) {
  const char* path = std::getenv(variable);
  if (path == nullptr) fail_msg("%s is not set: run this through meson test", variable);
  return path != nullptr ? path : "";
}

std::string with_own_service() {
  std::string folder = std::filesystem::temp_directory_path() / "XXXXXX";
  assert_non_null(mkdtemp(folder.data()));
  return "TMPDIR=" + folder;
}

int count(std::string_view text, std::string_view part) {
  int found = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

void expect_count(const std::string& text, const std::string& part, int times) {
  if (count(text, part) != times) fail_msg("expected '%s' %d times in:\n%s", part.c_str(), times, text.c_str());
}

}  // namespace process
