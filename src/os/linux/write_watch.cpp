// userfaultfd's asynchronous write protection: the kernel lifts it from a page at the first write, by itself, and
// PAGEMAP_SCAN shows where it still holds.
#include "os/write_watch.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "os/linux/proc_files.h"

namespace gpublas::os {
namespace {

// Headers before Linux 6.7 lack these.
constexpr int kUserModeOnly = 1;
constexpr std::uint64_t kProtectsUnpopulated = 1 << 13, kProtectsAsynchronously = 1 << 15;
constexpr std::uint64_t kFailsUnlessWatchable = 1 << 1;
constexpr std::uint64_t kWatchable = 1 << 0, kWritten = 1 << 1, kPresent = 1 << 3, kSwapped = 1 << 4;

struct PageRun {
  std::uint64_t begin, end, categories;
};

struct PageScan {
  std::uint64_t size = sizeof(PageScan), flags = kFailsUnlessWatchable;
  std::uint64_t begin, end, stopped_at = 0;
  std::uint64_t runs = 0, most_runs = 1, most_pages = 0;
  std::uint64_t inverted, all_of, any_of = 0, reported = kWatchable;
};

// The first run of pages that match; perhaps empty. Nothing if some pages are not registered.
std::optional<PageRun> first_run(int pagemap, PageScan scan) {
  PageRun run{};
  scan.runs = reinterpret_cast<std::uintptr_t>(&run);
  return ioctl(pagemap, _IOWR('f', 16, PageScan), &scan) >= 0 ? std::optional(run) : std::nullopt;
}

// It changes nothing where they are ours already, and fails where they are another userfaultfd's.
bool register_pages(int faults, std::uintptr_t begin, std::uintptr_t end) {
  uffdio_register request{.range = {begin, end - begin}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  return ioctl(faults, UFFDIO_REGISTER, &request) == 0;
}

bool protect_pages(int faults, std::uintptr_t begin, std::uintptr_t end, bool protects) {
  uffdio_writeprotect request{.range = {begin, end - begin}, .mode = protects ? UFFDIO_WRITEPROTECT_MODE_WP : 0};
  return ioctl(faults, UFFDIO_WRITEPROTECT, &request) == 0;
}

// The span of the mappings that hold these bytes, if all are private, anonymous and readable.
std::optional<std::pair<std::uintptr_t, std::uintptr_t>> anonymous_mappings(std::uintptr_t begin, std::uintptr_t end) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> maps(std::fopen("/proc/self/maps", "re"), std::fclose);
  std::optional<std::uintptr_t> first;
  std::uintptr_t from = 0, to = 0, inode = 0;
  std::array<char, 5> rights{};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel writes them
  while (maps && std::fscanf(maps.get(), "%" SCNxPTR "-%" SCNxPTR " %4s %*s %*s %" SCNuPTR "%*[^\n]", &from, &to,
                             rights.data(), &inode) == 4) {
    if (to <= begin) continue;
    if (from > begin || rights[0] != 'r' || rights[3] != 'p' || inode != 0) break;
    first = first.value_or(from);
    if (to >= end) return std::pair(*first, to);
    begin = to;
  }
  return std::nullopt;
}

// A mapping can belong to only one userfaultfd, and the program's needs come first. Not every kernel counts io_uring's
// buffers as pinned.
bool has_rival_file(int own) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const std::string number = entry.path().filename(), kind = read_symlink(entry, error);
    if (kind == "anon_inode:[userfaultfd]" && number != std::to_string(own)) return true;
    if (kind == "anon_inode:[io_uring]" && bytes_listed(("/proc/self/fdinfo/" + number).c_str(), "UserBufs:") != 0)
      return true;
  }
  return false;
}

// VFIO counts its pages as locked.
bool has_pinned_pages() {
  return bytes_listed("/proc/self/status", "VmPin:") != 0 || bytes_listed("/proc/self/status", "VmLck:") != 0;
}

std::uint64_t inode_of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

const char* WriteWatch::obstacle() { return WriteWatch().start(); }
std::size_t WriteWatch::page_bytes() { return getpagesize(); }

const char* WriteWatch::start() {
  const auto open_as = [](File& file, long descriptor) {
    if (descriptor >= 0) file = {static_cast<int>(descriptor), inode_of(static_cast<int>(descriptor))};
    return descriptor >= 0;
  };
  constexpr const char* kTooOld = "it needs Linux 6.7 or later, with userfaultfd's write protection";
  if (!open_as(faults_, syscall(SYS_userfaultfd, O_CLOEXEC | kUserModeOnly)))
    return errno == EINVAL ? kTooOld : "the kernel lacks userfaultfd, or a container or sandbox forbids it";
  uffdio_api api{.api = UFFD_API, .features = kProtectsUnpopulated | kProtectsAsynchronously, .ioctls = 0};
  if (ioctl(faults_.descriptor, UFFDIO_API, &api) != 0) return kTooOld;
  return open_as(pagemap_, open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) ? nullptr
                                                                             : "/proc/self/pagemap cannot be read";
}

// The program may have closed them, and opened something else under their numbers.
void WriteWatch::stop() {
  for (File* file : {&faults_, &pagemap_}) {
    if (file->descriptor >= 0 && inode_of(file->descriptor) == file->inode) close(file->descriptor);
    *file = {};
  }
}

// Whole mappings are registered: a part would be split off, and mremap would then refuse the whole.
bool WriteWatch::admit(std::uintptr_t begin, std::uintptr_t end) {
  if (faults_.descriptor < 0 && start() != nullptr) return false;
  if (has_pinned_pages() || has_rival_file(faults_.descriptor)) return false;
  const auto mappings = anonymous_mappings(begin, end);
  return mappings && register_pages(faults_.descriptor, mappings->first, mappings->second);
}

bool WriteWatch::watch(std::uintptr_t begin, std::uintptr_t end) const {
  return protect_pages(faults_.descriptor, begin, end, true);
}

// A page that has been dropped or unmapped need not show as written. So all must be found, and found protected.
bool WriteWatch::is_protected(std::uintptr_t begin, std::uintptr_t end) const {
  const std::optional<PageRun> run =
      first_run(pagemap_.descriptor,
                {.begin = begin, .end = end, .inverted = kWritten, .all_of = kWritten, .any_of = kPresent | kSwapped});
  return run && run->begin == begin && run->end == end;
}

bool WriteWatch::is_ours(std::uintptr_t begin, std::uintptr_t end) const {
  return register_pages(faults_.descriptor, begin, end);
}

// The addresses may be another mapping's by now.
void WriteWatch::unwatch(std::uintptr_t begin, std::uintptr_t end) const {
  if (first_run(pagemap_.descriptor, {.begin = begin, .end = end, .inverted = kWatchable, .all_of = kWatchable}) &&
      is_ours(begin, end))
    protect_pages(faults_.descriptor, begin, end, false);
}

}  // namespace gpublas::os
