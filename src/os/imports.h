// The GOT entries through which other modules call our exported functions, and what they would hold without us. For
// Linux.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace gpublas::os {

struct Import {
  const void** got_entry;
  const void* found;            // what the GOT entry holds
  void* original = nullptr;     // what the loader would have put there without gpublas; null if nothing
  bool is_relinked = false;     // the module was linked to gpublas itself
  bool is_underlinked = false;  // the original is neither in the module nor in a library that it is linked to
  const void* module;           // differs between modules
  const char* symbol = nullptr;
  const void* instead = nullptr;  // for redirect()
};

// The name under which we export an address, or null if it is none of interest.
using NameOf = const char* (*)(const void* address);

struct Changes {
  std::size_t loads;
  bool has_unloaded;
};

// These four are only for a thread that is inside the loader. The first tells what has happened since its last call.
Changes changes_since_last_load();
// Whether the module of this identity is loaded, and is not among so many of the newest.
bool is_older_module(const void* identity, std::size_t newest);
std::vector<Import> imports_of_newest(std::size_t count, NameOf name_of);
// In those that define `mark`: every pointer to their own function of this name, whether the loader knows of it or not.
std::vector<Import> own_pointers_in_newest(std::size_t count, const char* symbol, const char* mark);
// Those of the module that holds `address`, or with null those of all.
std::vector<Import> imports_of(const void* address, NameOf name_of);

// All, for any thread; or so many of the newest, for a thread that is inside the loader.
struct WhichModules {
  std::size_t newest = SIZE_MAX;

  [[nodiscard]] bool inside_loader() const { return newest != SIZE_MAX; }
};

// The GOT entries that lead to other libraries' functions. One whose target is uncertain is left out.
std::vector<Import> other_imports_of(WhichModules which, bool (*is_wanted)(const char* symbol));
// Of all modules. They have no original.
std::vector<Import> imports_holding(bool (*is_wanted)(const void* address));

// If they are, each module calls our __gmon_start__ as it is loaded.
bool are_symbols_global();
// If they are not, this has later modules call `on_load`. Null, or why that cannot be done.
const char* subscribe_to_loads(void (*on_load)());
// Lets the loads that other threads have begun end.
void await_loads();

// What the GOT entries of the module that holds `address` hold now.
void for_each_imported_address(const void* address, const std::function<void(const void*)>& visit);

// By the module that holds `address`, or with null by any but gpublas. The name's text must last.
bool is_defined(const char* symbol, const void* address, bool inside_loader = false);
// Empty for the program.
const char* path_of_module(const void* address);

// Puts `instead` into each GOT entry that still holds `found`. Where that cannot be done, `instead` becomes null.
void redirect(std::vector<Import>& imports, bool inside_loader);

// What the program would get from dlsym(RTLD_DEFAULT) without gpublas; null if nothing.
void* hidden_global(const char* symbol);

}  // namespace gpublas::os
