// Learns which OpenMP team a thread has, by seeing the program start its parallel regions. No runtime can be asked, and
// a wrong guess would do harm: a region of another size ends threads along with their threadprivate data, and one that
// starts threads makes libgomp hang after a later fork.
#pragma once

namespace gpublas::host {

// LLVM's and Intel's runtimes have GCC's entry points too.
struct OpenMpRuntime {
  void (*start_region)(void (*in_members)(void*), void* data, unsigned threads);
  void (*end_region)();
  int (*level)();
  int (*thread_number)();
  int (*team_size)();
  int (*max_threads)();
  int (*thread_limit)();
  int (*max_active_levels)();
  int (*is_dynamic)();
  int (*binding)();
  int (*spin_milliseconds)();  // null in GCC's
};

struct KnownTeam {
  const OpenMpRuntime* runtime = nullptr;
  int size = 0;          // 0 if this thread has none that a region would now leave exactly as it is
  bool has_run = false;  // a region of the program's, since this thread last asked
};

// Regions are seen from the first call on. After a library has been loaded, it may wait for the loader's lock.
KnownTeam team_of_this_thread() noexcept;

}  // namespace gpublas::host
