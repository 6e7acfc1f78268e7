// Starting the service. It is libgpublas itself, which the loader runs as a program, so no other file is needed.
#pragma once

#include <span>

#include "service/folder.h"
#include "service/identity.h"

namespace gpublas::service {

// The service finds its lock under this descriptor.
inline constexpr int kLockDescriptor = 3;
// It begins the last line of a service that has found no GPU.
inline constexpr std::string_view kNoGpuMark = "no GPU: ";

struct LaunchOptions {
  std::string folder, name;
  int first_gpu = 0;     // the one to make ready, counted round the GPUs that there are
  int idle_seconds = 0;  // for which it stays without clients
  pid_t starter = 0;     // none in the foreground, where it stays until it is stopped

  // From the service's arguments.
  static std::optional<LaunchOptions> parse(std::span<char*> words);
};

// Returns once the service's program has been loaded. Throws DeviceError.
void launch_detached(const Folder& folder, const Identity& identity, const Settings& chosen, const Descriptor& lock);
// Replaces this process. Throws DeviceError.
[[noreturn]] void become_service(const Folder& folder, const Identity& identity, const Settings& chosen,
                                 const Descriptor& lock);

}  // namespace gpublas::service
