#pragma once

#include <stdexcept>

#include "os/native.h"
#include "os/shared_library.h"

namespace gpublas::cli {

// The command's run path leads to the library that was built or installed with it.
inline os::SharedLibrary own_library() {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(os::kOwnLibrary);
  if (!library) throw std::runtime_error(os::SharedLibrary::last_error());
  return *library;
}

}  // namespace gpublas::cli
