#include "gpu/cuda/api.h"

#include <array>
#include <atomic>
#include <utility>

namespace gpublas::gpu::cuda {
namespace {

constexpr const char* kDriverName = "libcuda.so.1";

SharedLibrary open_driver() {
  const std::optional<SharedLibrary> library = SharedLibrary::open(kDriverName);
  if (!library) throw DeviceError("no NVIDIA driver", SharedLibrary::last_error());
  return *library;
}

// The program's own cuBLAS if it has one, else the newest that the driver can run.
SharedLibrary open_cublas() {
  int driver_version = 0;
  driver().cuDriverGetVersion(&driver_version);
  constexpr std::array kVersions{std::pair{13000, "libcublas.so.13"}, std::pair{12000, "libcublas.so.12"}};
  for (const auto open : {SharedLibrary::open_if_loaded, SharedLibrary::open}) {
    for (const auto& [version, name] : kVersions) {
      if (driver_version < version) continue;
      if (const std::optional<SharedLibrary> library = open(name)) return *library;
    }
  }
  throw DeviceError("no cuBLAS 12 or 13 that suits the driver", SharedLibrary::last_error());
}

}  // namespace

const Driver& driver() {
  static const Driver kDriver{open_driver()};
  return kDriver;
}

const Cublas& cublas() {
  static const Cublas kCublas{open_cublas()};
  return kCublas;
}

// It keeps a table of its own: a static's guard could be held by a thread that waits for the loader's lock, which
// this one may hold.
const Driver* loaded_driver() noexcept {
  static constinit std::atomic<const Driver*> found{nullptr};
  static constinit std::atomic<unsigned long long> loads_searched{0};
  if (found != nullptr || Loading::was_cut_short()) return found;
  const unsigned long long loads = SharedLibrary::loads();
  if (loads == loads_searched) return found;
  try {
    const Loading loading;
    if (const std::optional<SharedLibrary> library = SharedLibrary::open_if_loaded(kDriverName)) {
      const auto* fresh = new Driver{*library};
      if (const Driver* none = nullptr; !found.compare_exchange_strong(none, fresh)) delete fresh;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): too old a driver is as good as none
  }
  loads_searched = loads;
  return found;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  driver().cuDeviceGetAttribute(&value, which, device);
  return value;
}

const char* describe(CUresult status) {
  const char* text = nullptr;
  driver().cuGetErrorString.unchecked(status, &text);
  return text != nullptr ? text : "unknown CUDA error";
}

const char* describe(cublasStatus_t status) { return cublas().cublasGetStatusString.unchecked(status); }

}  // namespace gpublas::gpu::cuda
