// Looking into a loaded library without opening it.
#pragma once

#include <link.h>

namespace gpublas::os {

// Exact for a library with a GNU hash table, and true for any other.
bool may_define(const dl_phdr_info& library, const char* symbol);

}  // namespace gpublas::os
