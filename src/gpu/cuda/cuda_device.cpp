// The Device on one GPU, in its primary context. Its user releases the memory that it has allocated.
#include <algorithm>

#include "core/counters.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/multiplier.h"
#include "gpu/cuda/own_kernels.h"
#include "gpu/cuda/program_work.h"
#include "gpu/cuda/solver.h"
#include "gpu/cuda/transfer.h"
#include "gpu/device.h"
#include "gpu/short_launches.h"

namespace gpublas::gpu {
namespace cuda {
namespace {

CUdevice device_of(int number) {
  CUdevice device = 0;
  driver().cuDeviceGet(&device, number);
  return device;
}

class CudaDevice final : public LocalDevice {
 public:
  CudaDevice(int number, const DeviceOptions& options) : device_(device_of(number)), options_(options) {
    api_.cuDevicePrimaryCtxRetain(&context_, device_);
    api_.cuCtxGetId(context_, &context_id_);
  }

  // After a reset or a sticky fault there is nothing to destroy.
  ~CudaDevice() override {
    try {
      const Entered entered(*this);
      solver_.close();
      multiplier_.close();
      for (const Stream& own : streams_) {
        if (own.blas != nullptr) cublas().cublasDestroy(own.blas);
        for (CUevent event : own.events) {
          if (event != nullptr) api_.cuEventDestroy(event);
        }
        if (own.stream != nullptr) api_.cuStreamDestroy(own.stream);
      }
      for (void* memory : pinned_) api_.cuMemFreeHost(memory);
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  // Apart from the constructor, so that the destructor follows a failure.
  void prepare() {
    most_pitch_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_PITCH);
    const Entered entered(*this);
    // Most of the channels with small staging serve a crowd, and never use a second queue.
    for (const Queue queue : kQueues) {
      if (queue == Queue::compute || !options_.has_small_staging) stream_of(queue);
    }
    multiplier_.prepare(device_, stream_of(Queue::compute).blas, stream_of(Queue::compute).stream);
    if (multiplier_.emulation().double_gain > 0) solver_.emulate_doubles();
    if (attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0) rates_under_watchdog_ = profile().rates;
  }

  // After cudaDeviceReset the context has the same address, but no id or a new one.
  void enter() override {
    unsigned long long id = 0;
    if (api_.cuCtxGetId.unchecked(context_, &id) != CUDA_SUCCESS || id != context_id_) {
      throw DeviceReset("the program reset the GPU");
    }
    current_.emplace(api_, context_);
  }

  void leave() noexcept override {
    current_.reset();
    Counters::add(GPUBLAS_EMULATED_KERNELS, emulated_kernels() - std::exchange(counted_kernels_, emulated_kernels()));
  }

  Profile profile() override {
    const int generation = generation_of(device_);
    const int cores = generation == 60 || (generation >= 70 && generation <= 80) ? 64 : 128;
    const int double_penalty = attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    const bool double_tensor_cores = generation >= 80 && double_penalty == 2;
    constexpr double kShareOfPeak = 0.78;
    Profile profile;
    profile.rates.link = 0;
    profile.rates.single_flops = kShareOfPeak * 2e3 * cores * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                                 attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    profile.rates.double_flops = profile.rates.single_flops / (double_tensor_cores ? 1 : std::max(1, double_penalty));
    constexpr double kTf32Gain = 6;  // on the GPUs that have tensor cores for doubles too; on others, little
    if (options_.arithmetic == Arithmetic::tf32 && double_tensor_cores) profile.rates.single_flops *= kTf32Gain;
    profile.rates.memory = kShareOfPeak * 2e3 / 8 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                           attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    if (profile.rates.memory == 0) profile.rates.memory = Rates().memory;
    profile.rates.emulation = multiplier_.emulation();
    if (options_.has_small_staging) profile.grain = kSmallGrain;
    profile.memory = memory().second;
    profile.space.id = context_id_;
    return profile;
  }

  Index free_memory() override { return memory().first; }

  std::byte* allocate(Index bytes) override {
    CUdeviceptr address = 0;
    const CUresult status = api_.cuMemAlloc.unchecked(&address, to_size(bytes));
    if (status == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    api_.cuMemAlloc.check(status);
    // The driver clears memory only between processes, and the service's last user of it may have been another client.
    CUstream stream = stream_of(options_.has_small_staging ? Queue::compute : Queue::upload).stream;
    api_.cuMemsetD8Async(address, static_cast<unsigned char>(0), to_size(bytes), stream);
    api_.cuStreamSynchronize(stream);
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void release(std::byte* memory) override { api_.cuMemFree(device_pointer(memory)); }

  std::byte* allocate_pinned(Index bytes) override {
    void* memory = nullptr;
    pinned_.reserve(pinned_.size() + 1);
    api_.cuMemHostAlloc(&memory, to_size(bytes), 0U);
    pinned_.push_back(memory);
    return static_cast<std::byte*>(memory);
  }

  void pin(std::byte* memory, Index bytes) override {
    api_.cuMemHostRegister(memory, to_size(bytes),
                           unsigned{CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP});
  }
  void unpin(std::byte* memory) override { api_.cuMemHostUnregister(memory); }

  void await_program() override { await_context(); }

  bool load_own_kernels() override { return own_kernels_.load(); }
  std::optional<Index> scratch_for(const SolverCall& step) override { return solver_.scratch_for(step); }

  // Only a hint, which some systems refuse.
  void prefetch(const Matrix& managed) override {
    const Index bytes = managed.extent().size();
    if (bytes > 2 * managed.bytes()) return;
    api_.prefetch.unchecked(device_pointer(managed.data), to_size(bytes), device_, stream_of(Queue::compute).stream);
  }

  void upload(Queue queue, const Matrix& pinned, const Matrix& device) override {
    queue_transfer(pinned, device, stream_of(queue).stream, most_pitch_);
  }
  void download(Queue queue, const Matrix& device, const Matrix& pinned) override {
    queue_transfer(device, pinned, stream_of(queue).stream, most_pitch_);
  }

  void launch(Queue queue, const Call& call, const Repeat& repeat) override { multiply(queue, call, repeat, false); }
  void launch_exactly(Queue queue, const Call& call, const Repeat& repeat) override {
    multiply(queue, call, repeat, true);
  }
  void launch(Queue queue, const SolverCall& step, const Matrix& scratch) override {
    solver_.launch(stream_of(queue).stream, step, scratch);
  }
  void launch(Queue queue, const OwnKernel& kernel) override { own_kernels_.launch(stream_of(queue).stream, kernel); }

  void record(Event event) override { api_.cuEventRecord(handle(event), stream_of(event.queue).stream); }
  void wait(Queue queue, Event event) override { api_.cuStreamWaitEvent(stream_of(queue).stream, handle(event), 0U); }

  bool reached(Event event) override {
    const CUresult status = api_.cuEventQuery.unchecked(handle(event));
    if (status == CUDA_ERROR_NOT_READY) return false;
    api_.cuEventQuery.check(status);
    return true;
  }

  void drain() override {
    for (const Stream& own : streams_) {
      if (own.stream != nullptr) api_.cuStreamSynchronize(own.stream);
    }
  }

  void signal(Queue queue, std::uint32_t* pinned, std::uint32_t value) override {
    CUdeviceptr address = 0;
    api_.cuMemHostGetDevicePointer(&address, pinned, 0U);
    api_.cuStreamWriteValue32(stream_of(queue).stream, address, value, 0U);
  }

  bool is_idle() override {
    return std::ranges::all_of(streams_, [this](const Stream& own) {
      const CUresult status = own.stream != nullptr ? api_.cuStreamQuery.unchecked(own.stream) : CUDA_SUCCESS;
      if (status != CUDA_ERROR_NOT_READY) api_.cuStreamQuery.check(status);
      return status == CUDA_SUCCESS;
    });
  }

  Index emulated_kernels() override { return multiplier_.emulated_kernels(); }

 private:
  struct Stream {
    CUstream stream = nullptr;
    std::array<CUevent, kEventsPerQueue> events{};
    cublasHandle_t blas = nullptr;
    bool is_ready = false;
  };

  void multiply(Queue queue, const Call& call, const Repeat& repeat, bool is_for_solver) {
    const auto launch = [&](const Call& part, const Repeat& own) {
      multiplier_.launch(stream_of(queue).blas, stream_of(queue).stream, part, own, is_for_solver);
    };
    if (!rates_under_watchdog_) return launch(call, repeat);
    // A GPU that drives a display is reset if one kernel runs for about two seconds.
    constexpr double kLongestSeconds = 0.25;
    for_each_short_launch(call, repeat, kLongestSeconds * rates_under_watchdog_->flops(call.precision), launch);
  }

  // It is made at the first need, and after a failure the next need goes on from there.
  Stream& stream_of(Queue queue) {
    Stream& own = streams_[ordinal(queue)];
    if (own.is_ready) return own;
    if (own.stream == nullptr) api_.cuStreamCreate(&own.stream, CU_STREAM_NON_BLOCKING);
    for (CUevent& event : own.events) {
      if (event == nullptr) api_.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    }
    // A handle has one workspace, so streams that run at once cannot share one.
    if (queue == Queue::compute || queue == Queue::second_compute) {
      if (own.blas == nullptr) cublas().cublasCreate(&own.blas);
      cublas().cublasSetStream(own.blas, own.stream);
    }
    own.is_ready = true;
    return own;
  }
  CUevent handle(Event event) { return stream_of(event.queue).events[to_size(event.number)]; }

  [[nodiscard]] int attribute(CUdevice_attribute which) const { return cuda::attribute(device_, which); }

  // Free and total bytes.
  [[nodiscard]] std::pair<Index, Index> memory() const {
    std::size_t free = 0;
    std::size_t total = 0;
    api_.cuMemGetInfo(&free, &total);
    return {free, total};
  }

  const Driver& api_ = driver();
  CUdevice device_;
  DeviceOptions options_;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  std::optional<CurrentContext> current_;
  Index most_pitch_ = 0;
  std::optional<Rates> rates_under_watchdog_;
  Index counted_kernels_ = 0;
  PerQueue<Stream> streams_;
  std::vector<void*> pinned_;
  Solver solver_;
  OwnKernels own_kernels_;
  Multiplier multiplier_{own_kernels_, options_};
};

}  // namespace
}  // namespace cuda

bool suits_service() noexcept { return true; }

int count_devices() {
  int count = 0;
  const cuda::Driver& api = cuda::driver();
  // Now, or other threads' calls would ask the loader for it, and wait while this one loads cuBLAS.
  cuda::loaded_driver();
  const CUresult status = api.cuInit.unchecked(0U);
  if (status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_STUB_LIBRARY)
    throw NoGpu("cuInit", cuda::describe(status));
  api.cuInit.check(status);
  api.cuDeviceGetCount(&count);
  return count;
}

bool is_exclusive(int number) {
  return cuda::attribute(cuda::device_of(number), CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
}

std::unique_ptr<LocalDevice> open_device(int number, const DeviceOptions& options) {
  auto device = std::make_unique<cuda::CudaDevice>(number, options);
  device->prepare();
  return device;
}

}  // namespace gpublas::gpu
