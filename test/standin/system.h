// What the stand-in needs of the operating system. On Windows it serves one process.
#pragma once

#include <unistd.h>

#include <cstdlib>

#include "standin/standin.h"

#ifdef _WIN32

namespace standin {

inline void* map_memory(std::size_t bytes) { return std::calloc(bytes, 1); }
inline void unmap_memory(void* memory, std::size_t /*bytes*/) { std::free(memory); }
inline void* map_file(const char* /*path*/, std::size_t bytes) { return map_memory(bytes); }
inline bool is_alive(pid_t /*process*/) { return true; }

}  // namespace standin

#else

#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>

namespace standin {

// Not from the heap, whose growth the soak measures.
inline void* map_memory(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

inline void unmap_memory(void* memory, std::size_t bytes) { munmap(memory, bytes); }

// With no path, a new file.
inline void* map_file(const char* path, std::size_t bytes) {
  const int file = path != nullptr ? open(path, O_RDWR | O_CREAT, 0600) : memfd_create("gpu", 0);
  require(file != -1 && ftruncate(file, static_cast<off_t>(bytes)) == 0, "STANDIN_GPU cannot be opened");
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory;
}

inline bool is_alive(pid_t process) { return kill(process, 0) == 0; }

}  // namespace standin

#endif
