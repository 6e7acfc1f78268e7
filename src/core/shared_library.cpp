#include "core/shared_library.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>
#include <mutex>

namespace gpublas {
namespace {

const link_map* map_of(void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return map;
}

const link_map* map_containing(const void* address) {
  Dl_info info{};
  void* map = nullptr;
  return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) != 0 ? static_cast<link_map*>(map) : nullptr;
}

// A failed look-up must not show in the program's next dlerror().
void forget_error() { dlerror(); }

}  // namespace

std::optional<SharedLibrary> SharedLibrary::from_handle(void* handle) {
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle);
}

std::optional<SharedLibrary> SharedLibrary::open(const char* name) {
  return from_handle(dlopen(name, RTLD_LAZY | RTLD_LOCAL));
}

std::optional<SharedLibrary> SharedLibrary::open_if_loaded(const char* name) {
  void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  forget_error();
  return from_handle(handle);
}

const char* SharedLibrary::last_error() {
  const char* error = dlerror();
  return error != nullptr ? error : "unknown loader error";
}

unsigned long long SharedLibrary::loads() {
  // A child forked during the walk would inherit the loader's lock, held for ever.
  static constinit std::mutex walking;
  static constinit std::atomic_flag guarded;
  const auto unlock = [] { walking.unlock(); };
  if (!guarded.test_and_set()) pthread_atfork([] { walking.lock(); }, unlock, unlock);
  const auto first_count = [](dl_phdr_info* info, std::size_t, void* count) {
    *static_cast<unsigned long long*>(count) = info->dlpi_adds;
    return 1;
  };
  unsigned long long count = 0;
  const std::lock_guard lock(walking);
  dl_iterate_phdr(first_count, &count);
  return count;
}

std::optional<SharedLibrary> SharedLibrary::containing(const void* address) {
  const link_map* map = map_containing(address);
  return map != nullptr ? open_if_loaded(map->l_name) : std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::next_loaded(int& position) {
  // One name per walk: dlopen inside dl_iterate_phdr can deadlock with another thread's dlopen.
  struct Search {
    int skip;
    std::array<char, PATH_MAX> name;
  } search{};
  const auto copy_name = [](dl_phdr_info* info, std::size_t, void* data) {
    auto& wanted = *static_cast<Search*>(data);
    if (wanted.skip-- > 0) return 0;
    std::snprintf(wanted.name.data(), wanted.name.size(), "%s", info->dlpi_name);
    return 1;
  };
  for (;;) {
    search.skip = position++;
    if (dl_iterate_phdr(copy_name, &search) == 0) return std::nullopt;
    if (search.name[0] == '\0') continue;  // the program itself
    if (auto library = open_if_loaded(search.name.data())) return library;
  }
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  forget_error();
  return address;
}

void* SharedLibrary::own_symbol(const char* name) const {
  void* address = symbol(name);
  return address != nullptr && map_containing(address) == map_of(handle_) ? address : nullptr;
}

const char* SharedLibrary::path() const { return map_of(handle_)->l_name; }

void SharedLibrary::close() { dlclose(handle_); }

}  // namespace gpublas
