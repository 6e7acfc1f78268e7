#include "os/shared_library.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>

#include "os/linux/fork_lock.h"
#include "os/linux/module.h"

namespace gpublas::os {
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

// By reference, a std::function needs no memory.
template <class Visit>
bool walk(const Visit& visit) {
  const std::lock_guard lock(fork_lock());
  return find_module(std::cref(visit));
}

using Path = std::array<char, PATH_MAX>;

// Of the next library from `position` on that defines the symbol. The program itself is passed over.
bool find_definition(const char* symbol, int& position, Path& path) {
  int skip = position;
  return !Loading::was_cut_short() && walk([&](const dl_phdr_info& library) {
    if (skip-- > 0) return false;
    ++position;
    if (library.dlpi_name[0] == '\0' || !Module(library).defines(SymbolName(symbol))) return false;
    std::snprintf(path.data(), path.size(), "%s", library.dlpi_name);
    return true;
  });
}

constinit std::atomic<int> loading_threads{0};
constinit std::atomic<pid_t> loading_process{0};

}  // namespace

Loading::Loading() {
  if (!was_cut_short()) loading_process = getpid();
  ++loading_threads;
}

Loading::~Loading() { --loading_threads; }

bool Loading::was_cut_short() { return loading_threads > 0 && loading_process != getpid(); }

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
  unsigned long long count = 0;
  walk([&](const dl_phdr_info& first) {
    count = first.dlpi_adds;
    return true;
  });
  return count;
}

std::optional<SharedLibrary> SharedLibrary::containing(const void* address) {
  const link_map* map = map_containing(address);
  return map != nullptr ? open_if_loaded(map->l_name) : std::nullopt;
}

const void* SharedLibrary::identity_at(const void* address) {
  const void* identity = nullptr;
  walk([&](const dl_phdr_info& library) {
    if (const Module module(library); module.holds(address)) identity = module.identity();
    return identity != nullptr;
  });
  return identity;
}

std::optional<SharedLibrary> SharedLibrary::next_loaded(const char* symbol, int& position) {
  // One name per walk: dlopen inside dl_iterate_phdr can deadlock with another thread's dlopen.
  for (Path path{}; find_definition(symbol, position, path);) {
    std::optional<SharedLibrary> library = open_if_loaded(path.data());
    if (library) return library;
  }
  return std::nullopt;
}

std::vector<std::string> SharedLibrary::loaded_paths() {
  std::vector<std::string> paths;
  walk([&](const dl_phdr_info& library) {
    paths.emplace_back(library.dlpi_name);
    return false;
  });
  return paths;
}

int SharedLibrary::first_hidden_position() {
  int position = 0;
  next_loaded("gpublas_version", position);
  return position;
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

}  // namespace gpublas::os
