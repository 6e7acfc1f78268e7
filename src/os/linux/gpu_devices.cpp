#include "os/gpu_devices.h"

#include <glob.h>
#include <unistd.h>

#include <span>

namespace gpublas::os {
namespace {

constexpr const char* kNvidiaDevices = "/dev/nvidia[0-9]*";

void for_each_match(const char* pattern, auto visit) {
  struct Matches : glob_t {
    ~Matches() { globfree(this); }
  } matches{};
  if (glob(pattern, 0, nullptr, &matches) != 0) return;
  for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) visit(path);
}

// It obeys the cgroup's list of devices, and unlike open() it does not wake the GPU.
bool may_open(const char* device) { return access(device, R_OK | W_OK) == 0; }

}  // namespace

bool has_nvidia_device() {
  bool has_nodes = false, has_usable = false, has_any = false;
  for_each_match(kNvidiaDevices, [&](const char* device) {
    has_nodes = true;
    has_usable = has_usable || may_open(device);
  });
  if (has_nodes) return has_usable;
  // The driver's library has this helper make the nodes at its first use.
  if (access("/usr/bin/nvidia-modprobe", X_OK) == 0)
    for_each_match("/proc/driver/nvidia/gpus/*", [&](const char* /*gpu*/) { has_any = true; });
  // Those of WSL and of Jetson boards.
  return has_any || access("/usr/lib/wsl/lib/libcuda.so.1", F_OK) == 0 || may_open("/dev/nvmap");
}

std::string forbidden_nvidia_devices() {
  std::string names;
  for_each_match(kNvidiaDevices, [&](const char* device) { names += may_open(device) ? "" : device; });
  return names;
}

}  // namespace gpublas::os
