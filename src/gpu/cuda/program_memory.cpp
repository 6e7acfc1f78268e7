// Memory that the program has allocated through CUDA, on any GPU and in any context.
#include <array>

#include "gpu/cuda/api.h"
#include "gpu/cuda/program_work.h"
#include "gpu/cuda/transfer.h"
#include "gpu/device.h"

namespace gpublas::gpu {
namespace cuda {
namespace {

// All zero for memory that the driver does not know, and before the driver is started.
struct Allocation {
  Allocation(const Driver& api, const std::byte* address) {
    std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    std::array<void*, wanted.size()> values{&type, &managed, &gpu, static_cast<void*>(&context), &start, &bytes};
    api.cuPointerGetAttributes.unchecked(unsigned{wanted.size()}, wanted.data(), values.data(),
                                         device_pointer(address));
  }

  unsigned type = 0;
  unsigned managed = 0;
  int gpu = 0;
  CUcontext context = nullptr;  // null for a pool's memory, which every context of its GPU can use
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
};

bool has_concurrent_managed_access(const Driver& api, int gpu) {
  CUdevice device = 0;
  int has = 0;
  api.cuDeviceGet.unchecked(&device, gpu);
  api.cuDeviceGetAttribute.unchecked(&has, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, device);
  return has != 0;
}

}  // namespace
}  // namespace cuda

Location locate(const std::byte* address) noexcept {
  const cuda::Driver* api = cuda::loaded_driver();
  if (api == nullptr) return {};
  const cuda::Allocation found(*api, address);
  // Without that, the CPU faults on managed memory while any kernel runs, so only the driver may touch it.
  if (found.managed != 0 && cuda::has_concurrent_managed_access(*api, found.gpu)) return {Memory::managed};
  if (found.managed != 0 || found.type == CU_MEMORYTYPE_DEVICE) {
    const bool ours_too = found.context == nullptr || found.context == cuda::primary_context(*api, found.gpu);
    return {Memory::device, ours_too ? found.gpu : -1};
  }
  if (found.type != CU_MEMORYTYPE_HOST) return {};
  const auto start = static_cast<Index>(found.start);
  return {.memory = Memory::pinned, .addresses = {start, start + static_cast<Index>(found.bytes)}};
}

void copy_now(const Matrix& from, const Matrix& to, const std::byte* gpu_side) {
  const cuda::Driver& api = cuda::driver();
  const cuda::Allocation found(api, gpu_side);
  const cuda::CurrentContext current(api,
                                     found.context != nullptr ? found.context : cuda::primary_context(api, found.gpu));
  CUdevice device = 0;
  api.cuDeviceGet(&device, found.gpu);
  cuda::await_context();
  const cuda::PrivateStream stream;
  cuda::queue_transfer(from, to, stream.get(), cuda::attribute(device, CU_DEVICE_ATTRIBUTE_MAX_PITCH));
  api.cuStreamSynchronize(stream.get());
}

}  // namespace gpublas::gpu
