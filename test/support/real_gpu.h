// The CUDA driver, as a program would use it beside gpublas.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace support {

inline void* driver() {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_LAZY);
  return kDriver;
}

template <class... Arguments>
int try_cuda(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(driver(), name))(arguments...);
}

template <class... Arguments>
void cuda(const char* name, Arguments... arguments) {
  if (const int status = try_cuda(name, arguments...); status != 0) {
    std::fprintf(stderr, "%s failed with status %d\n", name, status);
    std::abort();
  }
}

inline void enter_primary_context() {
  static void* context = nullptr;
  if (context == nullptr) cuda("cuInit", 0U), cuda("cuDevicePrimaryCtxRetain", &context, 0);
  cuda("cuCtxSetCurrent", context);
}

// Asks the driver, not gpublas, so that a library that cannot start a working GPU fails its tests, not skips them.
inline bool has_real_gpu() { return GPUBLAS_HAS_CUDA && driver() != nullptr && try_cuda("cuInit", 0U) == 0; }

}  // namespace support
