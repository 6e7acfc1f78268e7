#pragma once

#include <dlfcn.h>

namespace support {

// Asks the driver, not gpublas, so that a library that cannot start a working GPU fails its tests, not skips them.
inline bool has_real_gpu() {
  void* driver = GPUBLAS_HAS_CUDA ? dlopen("libcuda.so.1", RTLD_LAZY) : nullptr;
  return driver != nullptr && reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 0;
}

}  // namespace support
