// userfaultfd's asynchronous write protection: the kernel lifts it from a page at the first write, by itself, and
// PAGEMAP_SCAN shows where it still holds.
#include "os/write_watch.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "os/linux/fork_lock.h"
#include "os/linux/proc_files.h"
#include "os/threads.h"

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
  Pages pages;
  std::uint64_t stopped_at = 0, runs = 0, most_runs = 1, most_pages = 0;
  std::uint64_t inverted = 0, all_of, any_of = 0, reported = kWatchable;
};

// The first run of pages that match; perhaps empty. Nothing if some pages are not registered.
std::optional<PageRun> first_run(int pagemap, PageScan scan) {
  PageRun run{};
  scan.runs = reinterpret_cast<std::uintptr_t>(&run);
  return ioctl(pagemap, _IOWR('f', 16, PageScan), &scan) >= 0 ? std::optional(run) : std::nullopt;
}

// It changes nothing where they are ours already, and fails where they are another userfaultfd's.
bool register_pages(int faults, Pages pages) {
  uffdio_register request{
      .range = {pages.begin, pages.end - pages.begin}, .mode = UFFDIO_REGISTER_MODE_WP, .ioctls = 0};
  return ioctl(faults, UFFDIO_REGISTER, &request) == 0;
}

bool protect_pages(int faults, Pages pages, bool protects) {
  uffdio_writeprotect request{.range = {pages.begin, pages.end - pages.begin},
                              .mode = protects ? UFFDIO_WRITEPROTECT_MODE_WP : 0};
  return ioctl(faults, UFFDIO_WRITEPROTECT, &request) == 0;
}

std::uint64_t inode_of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

// A program that has closed its standard streams expects their numbers for its next files.
int above_standard_streams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

template <template <class> class Lock>
Lock<std::shared_mutex> without_sleeping(std::shared_mutex& gate) {
  Lock<std::shared_mutex> lock(gate, std::defer_lock);
  while (!poll_briefly([&] { return lock.try_lock(); })) continue;
  return lock;
}

}  // namespace

int WriteWatch::File::get() const { return descriptor >= 0 && inode_of(descriptor) == inode ? descriptor : -1; }

std::size_t WriteWatch::page_bytes() { return getpagesize(); }

const char* WriteWatch::system_obstacle(Pins pins) try {
  return WriteWatch().start(pins);
} catch (const std::bad_alloc&) {
  return "memory has run out";
}

// A mapping can belong to only one userfaultfd, and the program's needs come first.
bool WriteWatch::has_rival() const {
  auto lock = without_sleeping<std::shared_lock>(gate_);
  const int own = faults_.get();
  lock.unlock();
  bool has_other = false;
  for_each_descriptor([&](int descriptor, std::string_view name) {
    has_other = has_other || (descriptor != own && name == "anon_inode:[userfaultfd]");
  });
  return has_other;
}

const char* WriteWatch::process_obstacle(Pins pins) const {
  return has_rival() ? "the process has a userfaultfd of its own" : sign_of(pins);
}

std::optional<Pages> WriteWatch::mappings_of(Pages pages) {
  std::optional<Pages> span;
  for_each_mapping([&](const ListedMapping& mapping) {
    if (mapping.end <= pages.begin) return true;
    if (mapping.begin > (span ? span->end : pages.begin) || !mapping.is_private_memory) return false;
    span = {span ? span->begin : mapping.begin, mapping.end};
    return mapping.end < pages.end;
  });
  return span && span->end >= pages.end ? span : std::nullopt;
}

const char* WriteWatch::start(Pins pins) {
  if (faults_.get() >= 0 && pagemap_.get() >= 0) return nullptr;
  stop();
  if (pins == Pins::possible && number_listed("/proc/thread-self/status", "Seccomp:").value_or(0) != 0)
    return "the process runs under a seccomp filter";
  const auto lock = without_sleeping<std::unique_lock>(gate_);
  // A child must know of the files that it has inherited.
  const std::lock_guard no_fork(fork_lock());
  const auto open_as = [](File& file, long opened) {
    const int descriptor = above_standard_streams(static_cast<int>(opened));
    if (descriptor >= 0) file = {descriptor, inode_of(descriptor)};
    return descriptor >= 0;
  };
  constexpr const char* kTooOld = "it needs Linux 6.7 or later, with userfaultfd's write protection";
  if (!open_as(faults_, syscall(SYS_userfaultfd, O_CLOEXEC | kUserModeOnly)))
    return errno == EINVAL ? kTooOld : "the kernel lacks userfaultfd, or a container or sandbox forbids it";
  uffdio_api api{.api = UFFD_API, .features = kProtectsUnpopulated | kProtectsAsynchronously, .ioctls = 0};
  if (ioctl(faults_.descriptor, UFFDIO_API, &api) != 0) return kTooOld;
  // Under this name its inode differs from that of a /proc/self/pagemap that the program may open.
  const std::string path = "/proc/self/task/" + std::to_string(getpid()) + "/pagemap";
  return open_as(pagemap_, open(path.c_str(), O_RDONLY | O_CLOEXEC)) ? nullptr : "/proc/self/pagemap cannot be read";
}

void WriteWatch::stop() {
  const auto lock = without_sleeping<std::unique_lock>(gate_);
  leave_to_parent();
}

void WriteWatch::leave_to_parent() {
  for (File* file : {&faults_, &pagemap_}) {
    if (file->get() >= 0) close(file->descriptor);
    *file = {};
  }
}

bool WriteWatch::is_registered(Pages pages) const {
  const auto lock = without_sleeping<std::shared_lock>(gate_);
  return first_run(pagemap_.get(), {.pages = pages, .inverted = kWatchable, .all_of = kWatchable}).has_value();
}

bool WriteWatch::watch(Pages pages, Pins pins) {
  if (has_rival() || start(pins) != nullptr) return false;
  // Whole mappings are registered: a part would be split off, and mremap would then refuse the whole.
  const std::optional<Pages> registered = is_registered(pages) ? pages : mappings_of(pages);
  if (!registered || !is_ours(*registered)) return false;
  // Pinning a protected page counts as a write. So it is enough to look for pins once, afterwards.
  if (protect_pages(faults_.get(), pages, true) && sign_of(pins) == nullptr && mappings_of(pages)) return true;
  unwatch(pages);
  return false;
}

// The addresses may be another mapping's by now.
void WriteWatch::unwatch(Pages pages) const {
  if (is_registered(pages) && is_ours(pages)) protect_pages(faults_.get(), pages, false);
}

// A page that has been dropped or unmapped need not show as written. So all must be found, and found protected.
bool WriteWatch::is_protected(Pages pages) const {
  const auto lock = without_sleeping<std::shared_lock>(gate_);
  const std::optional<PageRun> run = first_run(
      pagemap_.get(), {.pages = pages, .inverted = kWritten, .all_of = kWritten, .any_of = kPresent | kSwapped});
  return run && run->begin == pages.begin && run->end == pages.end;
}

bool WriteWatch::is_ours(Pages pages) const {
  const auto lock = without_sleeping<std::unique_lock>(gate_);
  return register_pages(faults_.get(), pages);
}

// The kernel has a fast path for just these masks.
bool WriteWatch::seems_written(Pages pages) const {
  const auto lock = without_sleeping<std::shared_lock>(gate_);
  const std::optional<PageRun> run =
      first_run(pagemap_.get(), {.pages = pages, .most_pages = 1, .all_of = kWritten, .reported = kWritten});
  return !run || run->end > run->begin;
}

}  // namespace gpublas::os
