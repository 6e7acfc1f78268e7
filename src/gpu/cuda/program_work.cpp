// cuCtxSynchronize and cuCtxRecordEvent invalidate every capture in their context, and nothing tells whether there is
// one. Freeing memory waits for the same work, and leaves captures alone, though it holds up other threads' launches
// meanwhile.
#include "gpu/cuda/program_work.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace gpublas::gpu::cuda {
namespace {

// False if the GPU is full.
bool free_some_memory(const Driver& api) {
  CUdeviceptr memory = 0;
  if (api.cuMemAlloc.unchecked(&memory, std::size_t{1}) != CUDA_SUCCESS) return false;
  api.cuMemFree(memory);
  return true;
}

// NVIDIA says only that it may, and results depend on it. So the driver has to show it once.
bool freeing_waits(const Driver& api) {
  static constinit std::atomic<int> verdict{-1};
  if (verdict >= 0) return verdict == 1;
  const PrivateStream stream;
  thread_local std::atomic<bool> finished;
  finished = false;
  const CUhostFn dawdle = [](void* flag) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    *static_cast<std::atomic<bool>*>(flag) = true;
  };
  api.cuLaunchHostFunc(stream.get(), dawdle, &finished);
  if (free_some_memory(api)) verdict = finished ? 1 : 0;
  api.cuStreamSynchronize(stream.get());
  return verdict == 1;
}

}  // namespace

CUcontext primary_context(const Driver& api, int gpu) {
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  CUcontext context = nullptr;
  api.cuDeviceGet.unchecked(&device, gpu);
  api.cuDevicePrimaryCtxGetState.unchecked(device, &flags, &active);
  if (active != 0 && api.cuDevicePrimaryCtxRetain.unchecked(&context, device) == CUDA_SUCCESS)
    api.cuDevicePrimaryCtxRelease.unchecked(device);
  return context;
}

void await_context() {
  const Driver& api = driver();
  if (!freeing_waits(api) || !free_some_memory(api)) api.cuCtxSynchronize();
}

}  // namespace gpublas::gpu::cuda
