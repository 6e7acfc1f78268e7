// How many threads the hosts use.
#pragma once

#include <cstdint>

#include "core/naming.h"
#include "os/shared_library.h"

namespace gpublas::host {

// The functions by which OpenBLAS, oneMKL, BLIS and the dispatchers are asked and told.
class ThreadControl {
 public:
  constexpr ThreadControl() = default;
  ThreadControl(const os::SharedLibrary& library, Naming names);

  // What a call from this thread would get now. 0 if the library does not say.
  [[nodiscard]] int count() const;
  // The same, but 0 too if the library is built, or by default runs, without threads: then nobody has set a limit.
  [[nodiscard]] int limit() const;

  // From now on limit_threads() governs this library.
  void enrol() const;

 private:
  friend void limit_threads(int count);

  int (*get_)() = nullptr;
  void (*set_)(std::int64_t) = nullptr;
  bool is_serial_ = false;
};

// Lowers the threads of every host, also of those found later. With 0 each gets back the number that it had.
void limit_threads(int count);

}  // namespace gpublas::host
