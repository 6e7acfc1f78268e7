#include <dlfcn.h>

#include <atomic>
#include <filesystem>

#include "os/imports.h"
#include "os/shared_library.h"

namespace gpublas::os {

bool are_symbols_global() {
  if (Loading::was_cut_short()) return false;
  void* program = dlopen(nullptr, RTLD_LAZY);
  const void* found = dlsym(program, "gpublas_version");
  dlclose(program);
  dlerror();
  return SharedLibrary::identity_at(found) == SharedLibrary::identity_at(reinterpret_cast<void*>(are_symbols_global));
}

const char* subscribe_to_loads(void (*on_load)()) {
  const Loading loading;
  Dl_info own{};
  dladdr(reinterpret_cast<const void*>(on_load), &own);
  const std::filesystem::path path = std::filesystem::canonical(own.dli_fname).replace_filename("gpublas_hook.so");
  void* hook = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (hook == nullptr) return dlerror();
  std::atomic_ref(*static_cast<void (**)()>(dlsym(hook, "gpublas_on_load"))) = on_load;
  return nullptr;
}

void await_loads() {
  if (!Loading::was_cut_short()) dlclose(dlopen(nullptr, RTLD_LAZY));
}

}  // namespace gpublas::os
