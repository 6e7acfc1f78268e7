#include "gpu/cuda/api.h"

#include <atomic>
#include <map>
#include <mutex>

#include "gpu/cuda/toolkit.h"
#include "os/native.h"

namespace gpublas::gpu::cuda {
namespace {

os::SharedLibrary open_driver() {
  const std::optional<os::SharedLibrary> library = os::SharedLibrary::open(os::kCudaDriver);
  if (!library) throw NoGpu("no NVIDIA driver", os::SharedLibrary::last_error());
  return *library;
}

// CUDA 13 has dropped the GPUs before Turing.
bool suits_cuda_13(CUdevice device) { return generation_of(device) >= 75; }

// The newest that the driver and the GPUs can run. If only some GPUs are too old for 13, that is the second choice.
os::SharedLibrary open_cublas() {
  int driver_version = 0;
  driver().cuDriverGetVersion(&driver_version);
  if (driver_version < 12000) throw DeviceError("the driver is too old for CUDA 12");
  const int gpus = count_devices();
  int new_gpus = 0;
  for (int number = 0; number < gpus; ++number) {
    CUdevice device = 0;
    driver().cuDeviceGet(&device, number);
    new_gpus += suits_cuda_13(device) ? 1 : 0;
  }
  const bool may_be_13 = driver_version >= 13000 && new_gpus > 0;
  std::optional<os::SharedLibrary> library;
  if (may_be_13 && new_gpus == gpus) {
    library = find_cublas(std::array{13, 12});
  } else {
    library = find_cublas(std::array{12});
    if (!library && may_be_13) library = find_cublas(std::array{13});
  }
  if (library) return *library;
  throw DeviceError(
      may_be_13 ? "no cuBLAS 12 or 13 was found" : "no cuBLAS 12 was found, and the driver or GPU is too old for 13",
      "install it with pip or conda, put it on the loader's path, or set CUDA_HOME");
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

CUresult load_module(CUmodule* module, const void* image) {
  static std::mutex lock;
  // Never destroyed, since calls may come during exit.
  static auto* const kModules = new std::map<std::pair<unsigned long long, const void*>, CUmodule>;
  CUcontext context = nullptr;
  unsigned long long id = 0;
  driver().cuCtxGetCurrent(&context);
  driver().cuCtxGetId(context, &id);
  const std::lock_guard guard(lock);
  CUmodule& known = (*kModules)[{id, image}];
  const CUresult status = known != nullptr ? CUDA_SUCCESS : driver().cuModuleLoadData.unchecked(module, image);
  if (status == CUDA_SUCCESS && known == nullptr) known = *module;
  *module = known;
  return status;
}

int generation_of(CUdevice device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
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

bool gpublas::gpu::is_driver_started() noexcept {
  int count = 0;
  const cuda::Driver* api = cuda::loaded_driver();
  return api != nullptr && api->cuDeviceGetCount.unchecked(&count) == CUDA_SUCCESS;
}
