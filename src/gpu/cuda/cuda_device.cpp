// The Device on the first visible GPU, in its primary context. Streams, events, handles and pinned memory are never
// destroyed: they serve until exit, when CUDA may already be gone.
#include <algorithm>

#include "gpu/cuda/api.h"
#include "gpu/cuda/kernels.h"
#include "gpu/device.h"

namespace gpublas::gpu {
namespace cuda {
namespace {

CUdeviceptr device_pointer(const std::byte* address) { return reinterpret_cast<CUdeviceptr>(address); }
std::size_t to_size(Index value) { return static_cast<std::size_t>(value); }

class CudaDevice final : public Device {
 public:
  CudaDevice() {
    api_.cuInit(0U);
    api_.cuDeviceGet(&device_, 0);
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
  }

  // After cudaDeviceReset the context has the same address, but no id or a new one.
  void enter() override {
    unsigned long long id = 0;
    if (api_.cuCtxGetId.unchecked(context_, &id) != CUDA_SUCCESS || id != context_id_) {
      throw DeviceReset("the program reset the GPU");
    }
    api_.cuCtxPushCurrent(context_);
  }

  void leave() noexcept override {
    CUcontext popped = nullptr;
    api_.cuCtxPopCurrent.unchecked(&popped);
  }

  Profile profile() override {
    const int generation = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const int lanes = generation == 60 || (generation >= 70 && generation <= 80) ? 64 : 128;
    const int double_penalty = attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    const bool double_tensor_cores = generation >= 80 && double_penalty == 2;
    constexpr double kShareOfPeak = 0.78;
    Profile profile;
    profile.rates.link = 0;
    profile.rates.single_flops = kShareOfPeak * 2e3 * lanes * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                                 attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    profile.rates.double_flops = profile.rates.single_flops / (double_tensor_cores ? 1 : std::max(1, double_penalty));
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

  void upload(const Matrix& pinned, const Matrix& device) override { copy(Queue::upload, pinned, device); }
  void download(const Matrix& device, const Matrix& pinned) override { copy(Queue::download, device, pinned); }

  void launch(Queue queue, const Call& call) override {
    // Pedantic mode keeps NVIDIA_TF32_OVERRIDE from rounding floats to 10 bits. Doubles need the tensor cores that
    // it forbids.
    cublas().cublasSetMathMode(lane(queue).blas,
                               is_double(call.precision) ? CUBLAS_DEFAULT_MATH : CUBLAS_PEDANTIC_MATH);
    launch_kernel(lane(queue).blas, call);
  }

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

  [[nodiscard]] int attribute(CUdevice_attribute which) const {
    int value = 0;
    api_.cuDeviceGetAttribute(&value, which, device_);
    return value;
  }

  // Free and total bytes.
  [[nodiscard]] std::pair<Index, Index> memory() const {
    std::size_t free = 0;
    std::size_t total = 0;
    api_.cuMemGetInfo(&free, &total);
    return {free, total};
  }

  void copy(Queue queue, const Matrix& from, const Matrix& to) {
    CUstream stream = lane(queue).stream;
    const bool flat = from.contiguous() && to.contiguous();
    if (flat || std::max(from.ld, to.ld) * from.element_size > most_pitch_) {
      const Index runs = flat ? 1 : from.cols;
      for (Index run = 0; run < runs; ++run) {
        api_.cuMemcpyAsync(device_pointer(to.address(0, run)), device_pointer(from.address(0, run)),
                           to_size(from.bytes() / runs), stream);
      }
      return;
    }
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
    copy.srcDevice = device_pointer(from.data);
    copy.dstDevice = device_pointer(to.data);
    copy.srcPitch = to_size(from.ld * from.element_size);
    copy.dstPitch = to_size(to.ld * to.element_size);
    copy.WidthInBytes = to_size(from.rows * from.element_size);
    copy.Height = to_size(from.cols);
    api_.cuMemcpy2DAsync(&copy, stream);
  }

  const Driver& api_ = driver();
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  Index most_pitch_ = 0;
  PerQueue<Lane> lanes_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Device> open_device() { return std::make_unique<cuda::CudaDevice>(); }

}  // namespace gpublas::gpu
