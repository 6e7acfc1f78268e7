// The oracle. It is reached through its own handle, so its names cannot resolve to gpublas.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace support {

template <class Function>
Function* openblas_function(const char* name) {
  static void* const kLibrary = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  void* address = kLibrary != nullptr ? dlsym(kLibrary, name) : nullptr;
  if (address == nullptr || address == dlsym(RTLD_DEFAULT, name)) {
    std::fprintf(stderr, "%s: OpenBLAS is missing, or is also the library under test\n", name);
    std::abort();
  }
  return reinterpret_cast<Function*>(address);
}

}  // namespace support

#define OPENBLAS(name) support::openblas_function<decltype(name)>(#name)
