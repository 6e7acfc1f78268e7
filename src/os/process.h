// The process that we are a guest in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpublas::os {

inline constexpr std::size_t kLongestPath = 4096;

// Null if it is not set, or the process is privileged. Valid until this thread asks for another.
const char* environment(const char* name);
// Setuid or the like.
bool is_privileged();
long process_id();
// On Linux, is_running() takes it too.
long thread_id();
// The program as it was started, and with links followed: a virtual environment's Python is a link.
std::vector<std::string> program_paths();

bool is_running(long process);

struct SharedMemory {
  enum Origin : std::uint8_t { made, ancestor, sibling };
  void* memory;  // null if there is none
  Origin origin;
};
struct Joins {
  bool ancestors, siblings;
};
// The shared memory that the nearest ancestor, or a sibling, has under this name and size; or else new memory, all
// zeros. It is no file, and is never given back. Only Linux shares it.
SharedMemory share_in_job(const char* name, std::size_t bytes, Joins joins);

// A page of zeros, anywhere or at exactly this address. Null if that is not free.
void* map_page(void* address);
void unmap_page(void* page);

using Handler = void (*)();

// Any handler may be null. Those for `before` run newest first. False if there is no memory.
bool on_fork(Handler before, Handler in_parent, Handler in_child);

void at_exit(Handler handler);
// These two are for handlers that wait for other threads, so they never run where those are killed first. The second
// comes before all others, but only if this is the main thread and it is the one that exits. It keeps one handler.
void at_exit_among_threads(Handler handler);
void at_exit_of_main_thread(Handler handler);

}  // namespace gpublas::os
