#pragma once

#include <ctime>

namespace gpublas::os {

// For how long this thread has run on a core. MinGW has this clock too.
inline double cpu_seconds_of_thread() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace gpublas::os
