// The commands `serve` and `stop`, and what `info` shows of the services.
#include <cstdio>
#include <string_view>

#include "cli/commands.h"
#include "cli/own_library.h"
#include "service/control.h"

namespace gpublas::cli {
namespace {

constexpr const char* kServeUsage = R"(usage: gpublas serve

Runs the GPU service in the foreground, until it is stopped. Programs start one by themselves, so this is only for keeping
the GPU ready all the time. It serves the programs that have this command's libraries and visible devices.
)";

constexpr const char* kStopUsage = R"(usage: gpublas stop

Ends this user's GPU services, and waits until the GPU is free of them. A program that is using one finishes its call on
the CPU, and starts another at its next large call.
)";

bool shows_usage(int argc, char** argv, const char* usage) {
  if (argc == 1) return false;
  if (const std::string_view word = argv[1]; argc > 2 || (word != "--help" && word != "-h"))
    throw std::invalid_argument("it takes no arguments");
  std::fputs(usage, stdout);
  return true;
}

int report(const char* command, const gpu::DeviceError& error) {
  std::fprintf(stderr, "gpublas %s: %s\n", command, error.what());
  return 1;
}

}  // namespace

int serve(int argc, char** argv) try {
  if (shows_usage(argc, argv, kServeUsage)) return 0;
  own_library();
  service::serve_in_foreground();
} catch (const gpu::DeviceError& error) {
  return report("serve", error);
}

int stop(int argc, char** argv) try {
  if (shows_usage(argc, argv, kStopUsage)) return 0;
  const std::vector<pid_t> processes = service::stop_all();
  for (const pid_t process : processes) std::printf("stopped the service in process %d\n", process);
  if (processes.empty()) std::puts("no service is running");
  return 0;
} catch (const gpu::DeviceError& error) {
  return report("stop", error);
}

std::vector<service::Description> describe_services() try {
  return service::describe_all();
} catch (const gpu::DeviceError&) {
  // The start has named the cause.
  return {};
}

}  // namespace gpublas::cli
