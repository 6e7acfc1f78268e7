#include "gpu/cuda/api.h"

#include <atomic>

#include "gpu/cuda/toolkit.h"
#include "os/native.h"

namespace gpublas::gpu::cuda {
namespace {

os::SharedLibrary open_driver() {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(os::kCudaDriver);
  if (!library) throw DeviceError("no NVIDIA driver", os::SharedLibrary::last_error());
  return *library;
}

// The program's own cuBLAS if it has one, else the newest that the driver can run.
os::SharedLibrary open_cublas() {
  int driver_version = 0;
  driver().cuDriverGetVersion(&driver_version);
  for (const auto find : {loaded_library, open_library}) {
    for (const int version : {13, 12}) {
      if (driver_version < 1000 * version) continue;
      if (const std::optional<os::SharedLibrary> library = find("cublas", version)) return *library;
    }
  }
  throw DeviceError("no cuBLAS 12 or 13 that suits the driver is on the loader's path, or under CUDA_HOME or CUDA_PATH",
                    os::SharedLibrary::last_error());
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
  if (found != nullptr || os::Loading::was_cut_short()) return found;
  const unsigned long long loads = os::SharedLibrary::loads();
  if (loads == loads_searched) return found;
  try {
    const os::Loading loading;
    if (const std::optional<os::SharedLibrary> library = os::SharedLibrary::open_if_loaded(os::kCudaDriver)) {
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
