// Finding CUDA's libraries.
#pragma once

#include <optional>

#include "os/shared_library.h"

namespace gpublas::gpu::cuda {

// `name` is such as "cublas".
std::optional<os::SharedLibrary> loaded_library(const char* name, int version);
// From the loader's path, or else from under CUDA_HOME or CUDA_PATH.
std::optional<os::SharedLibrary> open_library(const char* name, int version);
// The same, but first from the folder of another library, with which it may have been installed.
std::optional<os::SharedLibrary> open_beside(const char* name, int version, const os::SharedLibrary& neighbour);

}  // namespace gpublas::gpu::cuda
