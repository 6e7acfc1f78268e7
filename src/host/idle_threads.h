// After a call, OpenBLAS's threads spin for 0.1 s on their cores, and any other pool of threads is held up
// again and again: our copying threads, or those of a second OpenBLAS, as with the NumPy and SciPy wheels.
//
// OPENBLAS_THREAD_TIMEOUT sets that time once and for all. We lower the variable behind it, and only while another pool
// works. OpenBLAS does not export that variable, so it is found in the machine code of blas_thread_init, which sets it.
// Any value is valid, and OpenBLAS wakes its own threads as it always does.
#pragma once

#include <cstdint>

#include "os/shared_library.h"

namespace gpublas::host {

class HostBlas;
class ThreadControl;

// Null if the library has no such threads, or the user has set the time.
const struct ThreadPool* enrol_pool(const os::SharedLibrary& library, const ThreadControl& threads);

bool can_stop_spinning(const HostBlas& blas);

// While one lasts, idle pools sleep if the cores are too few for them and the threads that work.
class IdleThreadsAsleep {
 public:
  explicit IdleThreadsAsleep(int own_threads) : IdleThreadsAsleep(own_threads, nullptr) {}
  explicit IdleThreadsAsleep(const HostBlas& working);
  ~IdleThreadsAsleep();
  IdleThreadsAsleep(const IdleThreadsAsleep&) = delete;
  IdleThreadsAsleep& operator=(const IdleThreadsAsleep&) = delete;

 private:
  IdleThreadsAsleep(int threads, const ThreadPool* working);

  std::uint32_t pools_ = 0;  // one bit each
};

}  // namespace gpublas::host
