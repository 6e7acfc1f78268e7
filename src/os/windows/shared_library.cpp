#include "os/shared_library.h"

#include <windows.h>
// This must come second.
#include <psapi.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <new>

#include "os/process.h"

namespace gpublas::os {
namespace {

using Path = std::array<char, kLongestPath>;

thread_local std::array<char, 512> failure;

HMODULE module_of(void* handle) { return static_cast<HMODULE>(handle); }

HMODULE module_containing(const void* address, DWORD flags) {
  HMODULE module = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, static_cast<const char*>(address), &module);
  return module;
}

// A bare name is looked for beside the program, in the system's folder and on PATH; never in the current folder, where
// anyone may have left a DLL. What the library needs is also looked for beside it.
HMODULE load(const char* name) {
  Path path{};
  DWORD length = 0;
  if (std::strpbrk(name, "/\\") != nullptr) {
    length = GetFullPathNameA(name, DWORD{path.size()}, path.data(), nullptr);
  } else if (HMODULE module = LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)) {
    return module;
  } else if (const char* folders = environment("PATH")) {
    length = SearchPathA(folders, name, ".dll", DWORD{path.size()}, path.data(), nullptr);
  }
  if (length > 0 && length < path.size()) return LoadLibraryExA(path.data(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  SetLastError(ERROR_MOD_NOT_FOUND);
  return nullptr;
}

void note_failure(const char* name, DWORD error) {
  std::array<char, 200> cause{};
  FormatMessageA(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0, cause.data(),
                 DWORD{cause.size()}, nullptr);
  std::snprintf(failure.data(), failure.size(), "%.300s: %.*s", name,
                static_cast<int>(std::strcspn(cause.data(), "\r\n")), cause.data());
}

// The loader keeps no path that we could point to.
const char* keep(const Path& path) {
  struct Kept {
    Path path;
    Kept* next;
  };
  static constinit std::atomic<Kept*> first{nullptr};
  for (const Kept* kept = first; kept != nullptr; kept = kept->next) {
    if (kept->path == path) return kept->path.data();
  }
  Kept* fresh = new (std::nothrow) Kept{path, first};
  if (fresh == nullptr) return "";
  while (!first.compare_exchange_weak(fresh->next, fresh)) continue;
  return fresh->path.data();
}

}  // namespace

Loading::Loading() = default;
Loading::~Loading() {}
bool Loading::was_cut_short() { return false; }

// By default a damaged DLL brings up a dialog box.
std::optional<SharedLibrary> SharedLibrary::open(const char* name) {
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);
  HMODULE module = load(name);
  if (module == nullptr) note_failure(name, GetLastError());
  SetThreadErrorMode(mode, nullptr);
  return from_handle(module);
}

std::optional<SharedLibrary> SharedLibrary::open_if_loaded(const char* name) {
  HMODULE module = nullptr;
  GetModuleHandleExA(0, name, &module);
  return from_handle(module);
}

const char* SharedLibrary::last_error() { return failure.data(); }

// Windows does not count them, but finds a library by name quickly.
unsigned long long SharedLibrary::loads() {
  static constinit std::atomic<unsigned long long> times_asked{0};
  return ++times_asked;
}

std::optional<SharedLibrary> SharedLibrary::containing(const void* address) {
  return from_handle(module_containing(address, 0));
}

const void* SharedLibrary::identity_at(const void* address) {
  return module_containing(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT);
}

std::optional<SharedLibrary> SharedLibrary::next_loaded(const char* symbol, int& position) {
  std::array<HMODULE, 1024> modules{};
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), sizeof modules, &bytes);
  while (position < std::ssize(modules) && modules[position] != nullptr) {
    std::optional<SharedLibrary> library = containing(modules[position++]);
    if (library && library->own_symbol(symbol) != nullptr) return library;
    if (library) library->close();
  }
  return std::nullopt;
}

std::vector<std::string> SharedLibrary::loaded_paths() {
  std::vector<HMODULE> modules(1024);
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), static_cast<DWORD>(modules.size() * sizeof(HMODULE)), &bytes);
  std::vector<std::string> paths;
  for (HMODULE module : modules) {
    if (Path path{}; module != nullptr && GetModuleFileNameA(module, path.data(), DWORD{path.size()}) > 0)
      paths.emplace_back(path.data());
  }
  return paths;
}

// Calls within a DLL never reach another's definition, not even the program's.
int SharedLibrary::first_hidden_position() { return 0; }

void* SharedLibrary::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(module_of(handle_), name));
}

void* SharedLibrary::own_symbol(const char* name) const {
  void* address = symbol(name);
  const bool own =
      address != nullptr && module_containing(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT) == handle_;
  return own ? address : nullptr;
}

const char* SharedLibrary::path() const {
  Path path{};
  GetModuleFileNameA(module_of(handle_), path.data(), DWORD{path.size()});
  return keep(path);
}

void SharedLibrary::close() { FreeLibrary(module_of(handle_)); }

}  // namespace gpublas::os
