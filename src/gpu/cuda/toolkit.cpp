#include "gpu/cuda/toolkit.h"

#include <dirent.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "core/settings.h"
#include "gpu/device.h"
#include "os/gpu_devices.h"
#include "os/native.h"
#include "os/process.h"

namespace gpublas::gpu::cuda {
namespace {

using Path = std::filesystem::path;
using Folders = std::vector<Path>;
using Library = std::optional<os::SharedLibrary>;

std::string file_name(const char* name, int version) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), os::kCudaLibrary, name, version);
  return text.data();
}

// In the order of their names, highest first. None if the folder cannot be read.
Folders children(const Path& folder, std::string_view prefix = "") {
  Folders found;
  // Not a directory_iterator, which ends the process if memory runs out.
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.string().c_str()), closedir);
  while (const dirent* entry = entries ? readdir(entries.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(prefix) && !name.starts_with('.')) found.push_back(folder / name);
  }
  std::ranges::sort(found, std::greater());
  return found;
}

void add_toolkit(Folders& folders, const Path& root) {
  for (const char* folder : os::kCudaFolders) folders.push_back(root / folder);
}

// CUDA 12 has a wheel's folder for each library, and CUDA 13 one for all. PyTorch once kept them with its own.
void add_wheels(Folders& folders, const Path& packages) {
  if (std::ranges::count(folders, packages / "torch" / "lib") > 0) return;
  for (const Path& wheel : children(packages / "nvidia")) add_toolkit(folders, wheel);
  folders.push_back(packages / "torch" / "lib");
}

void add_environment(Folders& folders, const Path& prefix) {
  for (const Path& python : children(prefix / "lib", "python")) add_wheels(folders, python / "site-packages");
  if (std::error_code ignored; exists(prefix / "conda-meta", ignored)) add_toolkit(folders, prefix);
}

void add_wheels_around(Folders& folders, const std::string& library) {
  for (const std::string_view marker : {"site-packages", "dist-packages"}) {
    if (const std::size_t at = library.find(marker); at != std::string::npos)
      add_wheels(folders, library.substr(0, at + marker.size()));
  }
}

// Where the program's extension modules came from, and where it was started from. Our own wheel comes last, since it
// may lie in another environment.
Folders own_folders(std::span<const std::string> programs = os::program_paths()) {
  Folders folders;
  const auto is_ours = [](const std::string& path) { return Path(path).filename() == os::kOwnLibrary; };
  const std::vector<std::string> libraries = os::SharedLibrary::loaded_paths();
  for (const std::string& library : libraries) {
    if (!is_ours(library)) add_wheels_around(folders, library);
  }
  for (const std::string& program : programs) add_environment(folders, Path(program).parent_path() / "..");
  if (const auto ours = std::ranges::find_if(libraries, is_ours); ours != libraries.end())
    add_wheels_around(folders, *ours);
  return folders;
}

Folders other_folders() {
  Folders folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const Path root(variable_text(variable)); !root.empty()) add_toolkit(folders, root);
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const Path prefix(variable_text(variable)); !prefix.empty()) add_environment(folders, prefix);
  }
  for (const char* parent : os::kCudaParents) {
    for (const Path& root : children(parent, "cuda")) add_toolkit(folders, root);
  }
  return folders;
}

// The library's own folder, and those of the wheels beside it.
Folders folders_beside(const os::SharedLibrary& library) {
  const Path folder = Path(library.path()).parent_path();
  Folders folders{folder};
  if (const Path wheels = folder.parent_path().parent_path(); wheels.filename() == "nvidia")
    add_wheels(folders, wheels.parent_path());
  return folders;
}

std::optional<Path> find_file(const Folders& folders, const std::string& file) {
  std::error_code ignored;
  const auto found = std::ranges::find_if(folders, [&](const Path& folder) { return exists(folder / file, ignored); });
  return found != folders.end() ? std::optional(*found / file) : std::nullopt;
}

Library open_in(const Folders& folders, const std::string& file) {
  if (const Library loaded = os::SharedLibrary::open_if_loaded(file.c_str())) return loaded;
  const std::optional<Path> path = find_file(folders, file);
  return path ? os::SharedLibrary::open(path->string().c_str()) : std::nullopt;
}

// What it needs comes first, or the loader's path could supply another installation's.
Library open_cublas_in(const Folders& folders, int version) {
  const std::optional<Path> path = find_file(folders, file_name("cublas", version));
  if (!path) return std::nullopt;
  open_in({path->parent_path()}, file_name("cublasLt", version));
  return os::SharedLibrary::open(path->string().c_str());
}

Folders loaders_folders() {
  Folders folders;
  const std::string path(variable_text("LD_LIBRARY_PATH"));
  std::istringstream entries(path);
  for (std::string entry; std::getline(entries, entry, ':');) folders.emplace_back(entry.empty() ? "." : entry);
  return folders;
}

bool holds_cuda(const Path& folder) {
  std::error_code ignored;
  for (const char* name : {"cublas", "cusolver", "cusparse", "nvJitLink"}) {
    for (const int version : {11, 12, 13}) {
      if (exists(folder / file_name(name, version), ignored)) return true;
    }
  }
  return exists(folder / os::kCudaDriver, ignored);
}

// Each once, by its real name.
void add_those_with_cuda(std::vector<std::string>& chosen, const Folders& folders) {
  for (const Path& folder : folders) {
    std::error_code error;
    std::string name = canonical(folder, error).string();
    if (!error && std::ranges::count(chosen, name) == 0 && holds_cuda(folder)) chosen.push_back(std::move(name));
  }
}

template <class Open>
Library first_of(std::span<const int> versions, Open open) {
  for (const int version : versions) {
    if (const Library library = open(version)) return library;
  }
  return std::nullopt;
}

}  // namespace

Library find_cublas(std::span<const int> versions) {
  const auto loaded = [](int version) -> Library {
    if (const Library library = open_in({}, file_name("cublas", version))) return library;
    const Library part = open_in({}, file_name("cublasLt", version));
    return part ? open_cublas_in(folders_beside(*part), version) : std::nullopt;
  };
  const auto in = [&](const Folders& folders) {
    return first_of(versions, [&](int version) { return open_cublas_in(folders, version); });
  };
  Library library = first_of(versions, loaded);
  if (!library) library = in(own_folders());
  if (!library)
    library =
        first_of(versions, [](int version) { return os::SharedLibrary::open(file_name("cublas", version).c_str()); });
  return library ? library : in(other_folders());
}

// cuSOLVER's major version is one lower than cuBLAS's, and cuSPARSE's is 12 with either.
os::SharedLibrary find_cusolver(const os::SharedLibrary& cublas, int cublas_version) {
  const std::string file = file_name("cusolver", cublas_version - 1);
  if (const Library loaded = open_in({}, file)) return *loaded;
  const Folders own = own_folders();
  Folders beside = folders_beside(cublas);
  beside.insert(beside.end(), own.begin(), own.end());
  const std::array needs{file_name("nvJitLink", cublas_version), file_name("cusparse", 12)};
  const auto has = [](const Folders& folders, const std::string& name) { return find_file(folders, name).has_value(); };
  if (has(own, needs.back()) && !has(own, file_name("cublas", cublas_version)))
    throw DeviceError("it would displace the cuSPARSE of the program's own CUDA, whose cuBLAS is not the one in use");
  for (const std::string& need : needs) open_in(beside, need);
  Library library = open_in(beside, file);
  if (!library) library = os::SharedLibrary::open(file.c_str());
  if (library) return *library;
  const DeviceError cause(os::SharedLibrary::last_error());
  library = open_in(other_folders(), file);
  if (!library) throw DeviceError(cause);
  return *library;
}

}  // namespace gpublas::gpu::cuda

namespace gpublas::gpu {

// A driver on the loader's path may reach its GPU in a way of its own, as those for remote GPUs do.
void require_gpu() {
  const std::string_view visible = variable_text("CUDA_VISIBLE_DEVICES");
  if (os::environment("CUDA_VISIBLE_DEVICES") != nullptr && (visible.empty() || visible.starts_with('-')))
    throw NoGpu("CUDA_VISIBLE_DEVICES hides every GPU");
  if (!os::has_nvidia_device() && !cuda::find_file(cuda::loaders_folders(), os::kCudaDriver))
    throw NoGpu("no NVIDIA driver, or no GPU that it serves");
}

LibraryFolders library_folders(std::span<const std::string> programs) {
  using namespace cuda;
  LibraryFolders folders;
  add_those_with_cuda(folders.preferred, own_folders(programs));
  add_those_with_cuda(folders.preferred, loaders_folders());
  add_those_with_cuda(folders.others, other_folders());
  // The program may have found its own cuBLAS by a run path.
  for (const Path library : os::SharedLibrary::loaded_paths()) {
    if (!library.filename().string().starts_with("libcublas.so")) continue;
    std::error_code error;
    if (std::ranges::count(folders.others, canonical(library.parent_path(), error).string()) == 0)
      add_those_with_cuda(folders.preferred, {library.parent_path()});
  }
  return folders;
}

}  // namespace gpublas::gpu
