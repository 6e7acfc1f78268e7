// The Device on one GPU, in its primary context. Streams, events, handles and pinned memory are never
// destroyed: they serve until exit, when CUDA may already be gone.
#include <algorithm>

#include "core/settings.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/multiplier.h"
#include "gpu/cuda/own_kernels.h"
#include "gpu/cuda/program_work.h"
#include "gpu/cuda/solver.h"
#include "gpu/cuda/transfer.h"
#include "gpu/device.h"

namespace gpublas::gpu {
namespace cuda {
namespace {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int number) {
    api_.cuInit(0U);
    api_.cuDeviceGet(&device_, number);
    const Cublas& blas = cublas();
    api_.cuDevicePrimaryCtxRetain(&context_, device_);
    api_.cuCtxGetId(context_, &context_id_);
    most_pitch_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
    const Entered entered(*this);
    for (Lane& lane : lanes_) {
      api_.cuStreamCreate(&lane.stream, CU_STREAM_NON_BLOCKING);
      for (CUevent& event : lane.events) api_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    }
    // A handle has one workspace, so streams that run at once cannot share one.
    for (const Queue queue : {Queue::compute, Queue::second_compute}) {
      blas.cublasCreate(&lane(queue).blas);
      blas.cublasSetStream(lane(queue).blas, lane(queue).stream);
    }
    multiplier_.prepare(device_, lane(Queue::compute).blas, lane(Queue::compute).stream);
    if (multiplier_.emulation().double_gain > 0) solver_.emulate_doubles();
  }

  // After cudaDeviceReset the context has the same address, but no id or a new one.
  void enter() override {
    unsigned long long id = 0;
    if (api_.cuCtxGetId.unchecked(context_, &id) != CUDA_SUCCESS || id != context_id_) {
      throw DeviceReset("the program reset the GPU");
    }
    visiting_.emplace(api_, context_);
  }

  void leave() noexcept override { visiting_.reset(); }

  Profile profile() override {
    const int generation = generation_of(device_);
    const int lanes = generation == 60 || (generation >= 70 && generation <= 80) ? 64 : 128;
    const int double_penalty = attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    const bool double_tensor_cores = generation >= 80 && double_penalty == 2;
    constexpr double kShareOfPeak = 0.78;
    Profile profile;
    profile.rates.link = 0;
    profile.rates.single_flops = kShareOfPeak * 2e3 * lanes * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                                 attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    profile.rates.double_flops = profile.rates.single_flops / (double_tensor_cores ? 1 : std::max(1, double_penalty));
    constexpr double kTf32Gain = 6;  // on the GPUs that have tensor cores for doubles too; on others, little
    if (settings().arithmetic == Arithmetic::tf32 && double_tensor_cores) profile.rates.single_flops *= kTf32Gain;
    profile.rates.memory = kShareOfPeak * 2e3 / 8 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                           attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    if (profile.rates.memory == 0) profile.rates.memory = Rates().memory;
    profile.rates.emulation = multiplier_.emulation();
    profile.memory = memory().second;
    return profile;
  }

  Index free_memory() override { return memory().first; }

  std::byte* allocate(Index bytes) override {
    CUdeviceptr address = 0;
    const CUresult status = api_.cuMemAlloc.unchecked(&address, to_size(bytes));
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    api_.cuMemAlloc.check(status);
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void release(std::byte* memory) override { api_.cuMemFree(device_pointer(memory)); }

  std::byte* allocate_pinned(Index bytes) override {
    void* memory = nullptr;
    api_.cuMemHostAlloc(&memory, to_size(bytes), 0U);
    return static_cast<std::byte*>(memory);
  }

  void pin(std::byte* memory, Index bytes) override {
    api_.cuMemHostRegister(memory, to_size(bytes), unsigned{CU_MEMHOSTREGISTER_PORTABLE});
  }
  void unpin(std::byte* memory) override { api_.cuMemHostUnregister(memory); }

  void await_program() override { await_context(); }

  bool load_own_kernels() override { return own_kernels_.load(); }
  std::optional<Index> scratch_for(const SolverCall& step) override { return solver_.scratch_for(step); }

  // Only a hint, which some systems refuse.
  void prefetch(const Matrix& managed) override {
    const Index bytes = managed.extent().size();
    if (bytes > 2 * managed.bytes()) return;
    api_.prefetch.unchecked(device_pointer(managed.data), to_size(bytes), device_, lane(Queue::compute).stream);
  }

  void upload(const Matrix& pinned, const Matrix& device) override {
    queue_transfer(pinned, device, lane(Queue::upload).stream, most_pitch_);
  }
  void download(const Matrix& device, const Matrix& pinned) override {
    queue_transfer(device, pinned, lane(Queue::download).stream, most_pitch_);
  }

  void launch(Queue queue, const Call& call, const Repeat& repeat) override {
    multiplier_.launch(lane(queue).blas, lane(queue).stream, call, repeat, false);
  }
  void launch_exactly(Queue queue, const Call& call, const Repeat& repeat) override {
    multiplier_.launch(lane(queue).blas, lane(queue).stream, call, repeat, true);
  }
  void launch(Queue queue, const SolverCall& step, const Matrix& scratch) override {
    solver_.launch(lane(queue).stream, step, scratch);
  }
  void launch(Queue queue, const OwnKernel& kernel) override { own_kernels_.launch(lane(queue).stream, kernel); }

  void record(Event event) override { api_.cuEventRecord(handle(event), lane(event.queue).stream); }
  void wait(Queue queue, Event event) override { api_.cuStreamWaitEvent(lane(queue).stream, handle(event), 0U); }

  bool reached(Event event) override {
    const CUresult status = api_.cuEventQuery.unchecked(handle(event));
    if (status == CUDA_ERROR_NOT_READY) return false;
    api_.cuEventQuery.check(status);
    return true;
  }

  void drain() override {
    for (const Lane& lane : lanes_) api_.cuStreamSynchronize(lane.stream);
  }

 private:
  struct Lane {
    CUstream stream = nullptr;
    std::array<CUevent, kEventsPerQueue> events{};
    cublasHandle_t blas = nullptr;
  };

  Lane& lane(Queue queue) { return lanes_[ordinal(queue)]; }
  CUevent handle(Event event) { return lane(event.queue).events[to_size(event.number)]; }

  [[nodiscard]] int attribute(CUdevice_attribute which) const { return cuda::attribute(device_, which); }

  // Free and total bytes.
  [[nodiscard]] std::pair<Index, Index> memory() const {
    std::size_t free = 0;
    std::size_t total = 0;
    api_.cuMemGetInfo(&free, &total);
    return {free, total};
  }

  const Driver& api_ = driver();
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  std::optional<Visiting> visiting_;
  Index most_pitch_ = 0;
  PerQueue<Lane> lanes_;
  Solver solver_;
  OwnKernels own_kernels_;
  Multiplier multiplier_{own_kernels_};
};

}  // namespace
}  // namespace cuda

int count_devices() {
  int count = 0;
  cuda::driver();
  // Now, or other threads' calls would ask the loader for it, and wait while this one loads cuBLAS.
  cuda::loaded_driver();
  cuda::driver().cuInit(0U);
  cuda::driver().cuDeviceGetCount(&count);
  return count;
}

void load_libraries() noexcept try {
  cuda::cublas();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see the header
}

void make_context(int number) noexcept try {
  CUdevice device = 0;
  CUcontext context = nullptr;
  cuda::cublas();  // without which it would be of no use
  cuda::driver().cuDeviceGet(&device, number);
  cuda::driver().cuDevicePrimaryCtxRetain(&context, device);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see the header
}

std::unique_ptr<Device> open_device(int number) { return std::make_unique<cuda::CudaDevice>(number); }

}  // namespace gpublas::gpu
