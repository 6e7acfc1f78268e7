// Finding CUDA's libraries.
#pragma once

#include <optional>
#include <span>

#include "os/shared_library.h"

namespace gpublas::gpu::cuda {

// `versions` are the major ones that would do, best first. A process holds one library of each name, so ours must be
// the one that the program has, or will load later. Hence the order: one that is loaded; the program's own Python or
// conda environment; the loader's path; CUDA_HOME and CUDA_PATH; an activated environment; the usual system folders.
std::optional<os::SharedLibrary> find_cublas(std::span<const int> versions);

// The one that goes with this cuBLAS. Throws DeviceError.
os::SharedLibrary find_cusolver(const os::SharedLibrary& cublas, int cublas_version);

}  // namespace gpublas::gpu::cuda
