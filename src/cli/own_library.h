#pragma once

#include <stdexcept>

#include "core/shared_library.h"

namespace gpublas::cli {

// The command's run path leads to the library that was built or installed with it.
inline SharedLibrary own_library() {
  const std::optional<SharedLibrary> library = SharedLibrary::open("libgpublas.so.0");
  if (!library) throw std::runtime_error(SharedLibrary::last_error());
  return *library;
}

}  // namespace gpublas::cli
