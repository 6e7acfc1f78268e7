// The tables through which other modules call the functions of DLLs. For Windows.
#pragma once

#include <functional>

namespace gpublas::os {

struct TableEntry {
  const char* symbol;
  const void* original;  // the function of the DLL that the module names
  const void* found;     // what the entry holds
};

// Visits the entries of all modules whose symbols have this prefix. Each then holds what `choose` returns.
void rewrite_import_tables(const char* prefix, const std::function<const void*(const TableEntry&)>& choose);

}  // namespace gpublas::os
