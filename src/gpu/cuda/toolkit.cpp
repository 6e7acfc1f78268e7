#include "gpu/cuda/toolkit.h"

#include <array>
#include <cstdio>
#include <string>

#include "core/settings.h"
#include "os/native.h"

namespace gpublas::gpu::cuda {
namespace {

std::string file_name(const char* name, int version) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), os::kCudaLibrary, name, version);
  return text.data();
}

}  // namespace

std::optional<os::SharedLibrary> loaded_library(const char* name, int version) {
  return os::SharedLibrary::open_if_loaded(file_name(name, version).c_str());
}

std::optional<os::SharedLibrary> open_library(const char* name, int version) {
  const std::string file = file_name(name, version);
  if (const auto library = os::SharedLibrary::open(file.c_str())) return library;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const std::string root(variable_text(variable));
    if (root.empty()) continue;
    for (const char* folder : os::kCudaFolders) {
      const std::string path = std::string(root).append("/").append(folder).append("/").append(file);
      if (const auto library = os::SharedLibrary::open(path.c_str())) return library;
    }
  }
  return std::nullopt;
}

std::optional<os::SharedLibrary> open_beside(const char* name, int version, const os::SharedLibrary& neighbour) {
  std::string path = neighbour.path();
  path.erase(path.find_last_of("/\\") + 1).append(file_name(name, version));
  std::optional<os::SharedLibrary> library = loaded_library(name, version);
  if (!library) library = os::SharedLibrary::open(path.c_str());
  return library ? library : open_library(name, version);
}

}  // namespace gpublas::gpu::cuda
