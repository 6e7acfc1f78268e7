// The slots through which other modules call our exported functions, and what they would hold without us. For Linux.
#pragma once

#include <functional>
#include <vector>

namespace gpublas::os {

struct Import {
  const void** slot;
  const void* ours;               // what the loader put in the slot
  void* original = nullptr;       // what it would have put there without gpublas; null if nothing
  bool is_relinked = false;       // the module was linked to gpublas itself
  const void* module;             // differs between modules
  const char* symbol = nullptr;   // of a function that we do not export
  const void* instead = nullptr;  // for redirect()
};

// The name under which we export an address, or null if it is none of interest.
using NameOf = const char* (*)(const void* address);

// These three are only for a thread that is inside the loader. The first counts the modules loaded since its last call.
std::size_t count_new_modules();
std::vector<Import> imports_of_newest(std::size_t count, NameOf name_of);
// Those of functions that we do not export, where it is certain which library's they are.
std::vector<Import> other_imports_of_newest(std::size_t count, bool (*is_wanted)(const char* symbol));
// Those of the module that holds `address`, or with null those of all.
std::vector<Import> imports_of(const void* address, NameOf name_of);

// What the slots of the module that holds `address` hold now.
void for_each_imported_address(const void* address, const std::function<void(const void*)>& visit);

// By the module that holds `address`, or with null by any.
bool is_defined(const char* symbol, const void* address);

// Puts `instead` into each slot that still holds `ours`. Where that cannot be done, `instead` becomes null.
void redirect(std::vector<Import>& imports, bool inside_loader);

// What the program would get from dlsym(RTLD_DEFAULT) without gpublas; null if nothing.
void* hidden_global(const char* symbol);

}  // namespace gpublas::os
