// Peers that call cuBLAS directly, in its default math mode.
#include <algorithm>
#include <cstdio>

#include "cli/bench/peer.h"
#include "cli/median.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/blas.h"
#include "gpu/plan/layout.h"

namespace gpublas::bench {
namespace {

using gpu::cuda::cublas;
using gpu::cuda::device_pointer;
using gpu::cuda::driver;

std::size_t extent(const Matrix& matrix) { return matrix.ld * matrix.cols * matrix.element_size; }
bool is_in_cublas(const Problem& problem) {
  return problem.call().routine != Routine::gemmtr && !is_lapack(problem.call().routine) && problem.chosen().count == 1;
}

class OnDevice : public Runner {
 public:
  OnDevice() {
    driver().cuInit(0U);
    driver().cuDeviceGet(&device_, 0);
    CUcontext context = nullptr;
    driver().cuDevicePrimaryCtxRetain(&context, device_);
    driver().cuCtxPushCurrent(context);
    cublas().cublasCreate(&handle_);
  }

 protected:
  static std::byte* allocate(std::size_t bytes) {
    CUdeviceptr address = 0;
    if (bytes > 0) driver().cuMemAlloc(&address, bytes);
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
  static void copy(const Matrix& from, const Matrix& to) {
    if (extent(from) > 0)
      driver().cuMemcpyAsync(device_pointer(to.data), device_pointer(from.data), extent(from), nullptr);
  }

  void send(const Call& call) {
    on_gpu_ = call;
    for (Matrix* matrix : {&on_gpu_.a, &on_gpu_.b, &on_gpu_.c}) matrix->data = allocate(extent(*matrix));
    copy(call.a, on_gpu_.a);
    copy(call.b, on_gpu_.b);
    if (gpu::reads_output(call)) copy(call.c, on_gpu_.c);
  }
  void compute() {
    gpu::cuda::launch_kernel(handle_, on_gpu_);
    driver().cuStreamSynchronize(nullptr);
  }
  void receive(const Call& call) const {
    if (call.writes(Role::a)) copy(on_gpu_.a, call.a);
    copy(on_gpu_.c, call.c);
    driver().cuStreamSynchronize(nullptr);
  }
  void release() {
    for (const Matrix& matrix : {on_gpu_.a, on_gpu_.b, on_gpu_.c}) driver().cuMemFree(device_pointer(matrix.data));
    on_gpu_ = {};
  }

  [[nodiscard]] std::string device_name() const {
    std::array<char, 100> name{};
    driver().cuDeviceGetName(name.data(), static_cast<int>(name.size()), device_);
    return name.data();
  }

 private:
  CUdevice device_ = 0;
  cublasHandle_t handle_ = nullptr;
  Call on_gpu_;
};

// Allocate, copy, multiply, copy back, free.
class Copying final : public OnDevice {
 public:
  bool prepare(const Problem& problem) override { return is_in_cublas(problem); }
  void run(const Problem& problem) override {
    send(problem.call());
    compute();
    receive(problem.call());
    release();
  }
};

// The operands are on the GPU already, and the result stays there.
class Resident : public OnDevice {
 public:
  bool prepare(const Problem& problem) override {
    if (!is_in_cublas(problem)) return false;
    release();
    send(problem.call());
    return true;
  }
  void run(const Problem& /*problem*/) override { compute(); }
  void fetch_result(const Call& call) override { receive(call); }
  std::string describe() override { return device_name(); }
};

// The least that any library could take: the resident time, or the time for the operands to cross the link.
class Floor final : public Resident {
 public:
  Floor() : up_(link_rate(true, false)), down_(link_rate(false, true)), both_(link_rate(true, true)) {}

  // The old output is not counted where the host can add it.
  double reported_seconds(const Call& call, double measured) override {
    const auto [up, down, staged] = gpu::traffic({call}, {});
    return std::max({measured, up / up_, down / down_, (up + down) / both_});
  }

  std::string describe() override {
    std::array<char, 100> text{};
    std::snprintf(text.data(), text.size(), "pinned memory moves %.1f GB/s up, %.1f down, %.1f both ways", up_ / 1e9,
                  down_ / 1e9, both_ / 1e9);
    return text.data();
  }

 private:
  static double link_rate(bool up, bool down) {
    constexpr std::size_t kBytes = 128 << 20;
    void* pinned = nullptr;
    driver().cuMemHostAlloc(&pinned, 2 * kBytes, 0U);
    const CUdeviceptr memory = device_pointer(allocate(2 * kBytes));
    std::array<CUstream, 2> streams{};
    for (CUstream& stream : streams) driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    const double seconds = cli::median_seconds(
        [&] {
          if (up) driver().cuMemcpyAsync(memory, device_pointer(pinned), kBytes, streams[0]);
          if (down) driver().cuMemcpyAsync(device_pointer(pinned) + kBytes, memory + kBytes, kBytes, streams[1]);
          for (CUstream stream : streams) driver().cuStreamSynchronize(stream);
        },
        0.1);
    return (up && down ? 2 : 1) * static_cast<double>(kBytes) / seconds;
  }

  double up_, down_, both_;
};

}  // namespace

std::vector<Variant> cublas_variants() {
  return {{"copy", "", [] { return std::make_unique<Copying>(); }},
          {"resident", "", [] { return std::make_unique<Resident>(); }},
          {"floor", "", [] { return std::make_unique<Floor>(); }}};
}

}  // namespace gpublas::bench
