#include "os/process.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "os/linux/fork_lock.h"

namespace gpublas::os {
namespace {

// A handler that is registered later misses a fork that is already under way.
[[gnu::constructor]] void guard_from_the_start() { fork_lock(); }

// Our copy of the unwinder sets itself up at its first use, but must also clean up after exceptions that the program's
// copy raises, such as those of an error handler or of a thread's cancellation.
[[gnu::constructor]] void set_up_unwinder() {
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

// exit() destroys its own thread's thread-local objects before it runs any handler, and only exit() destroys the
// main thread's.
struct MainThreadExit {
  ~MainThreadExit() { handler(); }
  Handler handler;
};

}  // namespace

std::mutex& fork_lock() {
  static constinit std::mutex lock;
  static constinit std::atomic_flag guarded;
  const auto unlock = [] { lock.unlock(); };
  if (!guarded.test_and_set()) pthread_atfork([] { lock.lock(); }, unlock, unlock);
  return lock;
}

const char* environment(const char* name) { return secure_getenv(name); }
bool is_privileged() { return getauxval(AT_SECURE) != 0; }
long process_id() { return getpid(); }

// For a script, the name that it was started by is the interpreter's. A relative one may no longer be true.
std::vector<std::string> program_paths() {
  std::vector<std::string> paths;
  std::error_code ignored;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  for (const char* path : {reinterpret_cast<char*>(getauxval(AT_EXECFN)), program_invocation_name}) {
    if (path != nullptr && path[0] == '/') paths.emplace_back(path);
  }
  if (const auto path = std::filesystem::read_symlink("/proc/self/exe", ignored); !path.empty()) paths.push_back(path);
  return paths;
}

constexpr std::size_t kSmallestPage = 4096;

void* map_page(void* address) {
  void* page = mmap(address, kSmallestPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  if (address == nullptr || page == address) return page;
  unmap_page(page);
  return nullptr;
}

void unmap_page(void* page) { munmap(page, kSmallestPage); }

bool on_fork(Handler before, Handler in_parent, Handler in_child) {
  fork_lock();  // first, so that a fork takes it last, as a call does
  return pthread_atfork(before, in_parent, in_child) == 0;
}

void at_exit(Handler handler) {
  const std::lock_guard guard(fork_lock());
  std::atexit(handler);
}

void at_exit_among_threads(Handler handler) { at_exit(handler); }

void at_exit_of_main_thread(Handler handler) {
  if (gettid() == getpid()) thread_local const MainThreadExit kWatch{handler};
}

}  // namespace gpublas::os
