// Where libgpublas begins when the loader runs it as the service.
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "service/server.h"

namespace gpublas::service {
namespace {

// A pipe that it held open would hang the starter's reader, and a folder could not be unmounted.
void shed_inheritance() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    numbers.push_back(std::stoi(entry.path().filename()));
  for (const int number : numbers) {
    if (number > kLockDescriptor) close(number);
  }
  std::filesystem::current_path("/");
  umask(S_IRWXG | S_IRWXO);
  // The kernel keeps what the cgroup allows.
  std::array<cpu_set_t, 8> all{};
  std::memset(all.data(), 0xFF, sizeof all);
  sched_setaffinity(0, sizeof all, all.data());
  // Under `ulimit -f`, making a channel is to fail with a cause.
  std::signal(SIGXFSZ, SIG_IGN);
  prctl(PR_SET_NAME, "gpublas-service");
}

}  // namespace
}  // namespace gpublas::service

[[gnu::visibility("hidden")]] int main(int argc, char** argv) try {
  using namespace gpublas::service;
  const std::optional<LaunchOptions> options = LaunchOptions::parse(std::span(argv, argc).subspan(1));
  if (!options) throw DeviceError("this is a library; `gpublas serve` runs its service");
  shed_inheritance();
  Server(*options, Descriptor(kLockDescriptor)).run();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
