// cuCtxSynchronize and cuCtxRecordEvent invalidate every capture in their context, and nothing tells whether there is
// one. Freeing memory waits for the same work, and leaves captures alone, though it holds up other threads' launches
// meanwhile.
#include "gpu/cuda/program_work.h"

#include <chrono>

#include "core/stopwatch.h"
#include "os/threads.h"

namespace gpublas::gpu {
namespace cuda {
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

// A thread that waits for the program's work in a caller's place. It serves until the process ends.
class Scout {
 public:
  bool finds_busy(CUcontext context) {
    // Waking the thread does not count, since that is slow on a busy machine.
    constexpr double kPatience = 0.01, kPatienceWithWaking = 0.5;
    if (is_asked_.exchange(true)) return false;
    const bool is_sent = state_ == kIdle && send(context);
    if (is_sent) {
      await_leaving(kSent, kPatienceWithWaking);
      await_leaving(kWaiting, kPatience);
    }
    const bool is_busy = state_ == kWaiting;
    is_asked_ = false;
    return is_busy;
  }

  [[nodiscard]] bool is_waiting() const { return state_ == kWaiting && !is_asked_; }

 private:
  static constexpr std::uint32_t kIdle = 0, kSent = 1, kWaiting = 2;

  bool send(CUcontext context) {
    if (!has_thread_) {
      for (const os::Thread& thread : os::start_threads(1, [this](int) { serve(); })) {
        thread.detach();
        has_thread_ = true;
      }
    }
    if (!has_thread_) return false;
    context_ = context;
    state_ = kSent;
    os::wake_sleepers(state_);
    return true;
  }

  void await_leaving(std::uint32_t state, double patience) {
    for (const Stopwatch watch; watch.seconds() < patience;) {
      if (os::poll_briefly([&] { return state_ != state; })) return;
    }
  }

  [[noreturn]] void serve() {
    for (;; state_ = kIdle) {
      os::sleep_while(state_, kIdle);
      try {
        const Visiting visiting(*loaded_driver(), context_);
        state_ = kWaiting;
        free_some_memory(*loaded_driver());
      } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the caller will meet it too
      }
    }
  }

  std::atomic<bool> is_asked_{false};  // guards has_thread_
  bool has_thread_ = false;
  CUcontext context_ = nullptr;
  os::Word state_{kIdle};
};
constinit Scout scout;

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

}  // namespace cuda

bool program_is_busy(std::span<const int> gpus) noexcept {
  const cuda::Driver* api = cuda::loaded_driver();
  int count = 0;
  if (api == nullptr || api->cuDeviceGetCount.unchecked(&count) != CUDA_SUCCESS) return false;
  for (int gpu = 0; gpu < count; ++gpu) {
    const bool is_wanted = gpus.empty() || std::ranges::count(gpus, gpu) > 0;
    CUcontext context = is_wanted ? cuda::primary_context(*api, gpu) : nullptr;
    if (context != nullptr && cuda::scout.finds_busy(context)) return true;
  }
  return false;
}

bool is_awaiting_program() noexcept { return cuda::scout.is_waiting(); }

}  // namespace gpublas::gpu
