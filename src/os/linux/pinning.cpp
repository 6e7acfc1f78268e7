#include "os/pinning.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include <algorithm>
#include <utility>

#include "os/linux/proc_files.h"

namespace gpublas::os {
namespace {

constexpr const char* kUnknown = "/proc/self cannot be read";
constexpr const char* kRing = "the process uses io_uring";
constexpr const char* kDevice = "the process has a device open or mapped";
constexpr std::string_view kRingName = "anon_inode:[io_uring]";

bool is_among(auto value, std::initializer_list<decltype(value)> values) { return std::ranges::count(values, value); }

// The memory devices but /dev/mem, and terminals, only ever copy.
bool is_harmless_device(const struct stat& status) {
  const unsigned kind = major(status.st_rdev);
  return S_ISCHR(status.st_mode) &&
         ((kind == 1 && minor(status.st_rdev) >= 3) || kind == 4 || kind == 5 || (kind >= 136 && kind <= 143));
}

// Others, such as AF_XDP and AF_RDS, register buffers.
bool is_harmless_socket(int descriptor) {
  int domain = 0;
  socklen_t length = sizeof domain;
  return getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &length) == 0 &&
         is_among(domain, {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, AF_VSOCK});
}

// Drivers hand out files with no path, such as dma-bufs, that outlive the device's own.
bool is_harmless_without_path(std::string_view name) {
  return name.starts_with("pipe:") ||
         is_among(name,
                  {"anon_inode:[eventfd]", "anon_inode:[eventpoll]", "anon_inode:[signalfd]", "anon_inode:[timerfd]",
                   "anon_inode:[pidfd]", "anon_inode:[userfaultfd]", "anon_inode:[perf_event]", "anon_inode:inotify"});
}

const char* sign_in_file(int descriptor, std::string_view name) {
  if (name == kRingName) return kRing;
  if (name.starts_with("socket:")) return is_harmless_socket(descriptor) ? nullptr : kDevice;
  if (!name.starts_with('/')) return is_harmless_without_path(name) ? nullptr : kDevice;
  struct stat status {};
  // It has been closed meanwhile.
  if (fstat(descriptor, &status) != 0) return nullptr;
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) return is_harmless_device(status) ? nullptr : kDevice;
  if (name.starts_with("/dmabuf:")) return kDevice;
  const int flags = fcntl(descriptor, F_GETFL);
  return flags >= 0 && (flags & O_DIRECT) != 0 ? "the process has a file open for direct I/O" : nullptr;
}

// A mapping keeps its file open after the descriptor has been closed.
const char* sign_in_mapping(std::string_view name) {
  if (name == kRingName) return kRing;
  if (name.starts_with("/[aio]")) return "the process uses asynchronous I/O";
  const bool is_device = name.starts_with("/dev/") && !name.starts_with("/dev/shm/") &&
                         !name.starts_with("/dev/zero") && !name.starts_with("/dev/hugepages/");
  const bool is_drivers = name.starts_with("anon_inode:") && !is_harmless_without_path(name);
  return is_device || is_drivers || name.starts_with("/dmabuf:") ? kDevice : nullptr;
}

bool has_registered_buffers(int descriptor, std::string_view name) {
  return name == kRingName &&
         number_listed(("/proc/self/fdinfo/" + std::to_string(descriptor)).c_str(), "UserBufs:") != 0;
}

}  // namespace

// A ring needs neither a descriptor nor a mapping, and then only VmPin shows its buffers. Linux 6.18 counts them there
// for any process, and 7.3 not for one with CAP_IPC_LOCK.
const char* why_pins_may_be_hidden() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long version = std::strtol(system.release, &rest, 10);
  const bool counts_all = std::pair(version, std::strtol(rest + 1, nullptr, 10)) <= std::pair(6L, 18L);
  if (counts_all || (number_listed("/proc/thread-self/status", "CapPrm:", 16).value_or(~0UL) >> CAP_IPC_LOCK & 1) == 0)
    return nullptr;
  return "the process has CAP_IPC_LOCK, as root does, and this kernel may not report its pinned pages";
}

const char* sign_of(Pins pins) noexcept try {
  // VFIO counts its pages as locked.
  if (bytes_listed("/proc/self/status", "VmPin:") != 0 || bytes_listed("/proc/self/status", "VmLck:") != 0)
    return "the process has pinned or locked memory";
  const char* sign = nullptr;
  const bool has_read_files = for_each_descriptor([&](int descriptor, std::string_view name) {
    if (has_registered_buffers(descriptor, name)) sign = kRing;
    if (sign == nullptr && pins == Pins::possible) sign = sign_in_file(descriptor, name);
  });
  if (!has_read_files) return kUnknown;
  if (sign != nullptr || pins == Pins::counted) return sign;
  if (const char* why = why_pins_may_be_hidden()) return why;
  const bool has_read_mappings =
      for_each_mapping([&](const ListedMapping& mapping) { return (sign = sign_in_mapping(mapping.name)) == nullptr; });
  return has_read_mappings ? sign : kUnknown;
} catch (const std::exception&) {
  return kUnknown;
}

}  // namespace gpublas::os
