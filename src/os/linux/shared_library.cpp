#include "os/shared_library.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdio>

#include "os/linux/fork_lock.h"
#include "os/linux/symbol_table.h"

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

int walk(int (*visit)(dl_phdr_info*, std::size_t, void*), void* data) {
  const std::lock_guard lock(fork_lock());
  return dl_iterate_phdr(visit, data);
}

using Path = std::array<char, PATH_MAX>;

// Of the next library from `position` on that may define the symbol. The program itself is passed over.
bool find_definition(const char* symbol, int& position, Path& path) {
  struct Wanted {
    const char* symbol;
    int skip;
    int& position;
    Path& path;
  } wanted{symbol, position, position, path};
  const auto examine = [](dl_phdr_info* library, std::size_t, void* data) {
    Wanted& own = *static_cast<Wanted*>(data);
    if (own.skip-- > 0) return 0;
    ++own.position;
    if (library->dlpi_name[0] == '\0' || !may_define(*library, own.symbol)) return 0;
    std::snprintf(own.path.data(), own.path.size(), "%s", library->dlpi_name);
    return 1;
  };
  return !Loading::was_cut_short() && walk(examine, &wanted) != 0;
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
  const auto first_count = [](dl_phdr_info* info, std::size_t, void* count) {
    *static_cast<unsigned long long*>(count) = info->dlpi_adds;
    return 1;
  };
  unsigned long long count = 0;
  walk(first_count, &count);
  return count;
}

std::optional<SharedLibrary> SharedLibrary::containing(const void* address) {
  const link_map* map = map_containing(address);
  return map != nullptr ? open_if_loaded(map->l_name) : std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::next_loaded(const char* symbol, int& position) {
  // One name per walk: dlopen inside dl_iterate_phdr can deadlock with another thread's dlopen.
  for (Path path{}; find_definition(symbol, position, path);) {
    std::optional<SharedLibrary> library = open_if_loaded(path.data());
    if (library && library->own_symbol(symbol) != nullptr) return library;
    if (library) library->close();
  }
  return std::nullopt;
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
