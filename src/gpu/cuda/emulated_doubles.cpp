#include "gpu/cuda/emulated_doubles.h"

#include <atomic>
#include <cmath>
#include <vector>

#include "core/settings.h"
#include "core/stopwatch.h"
#include "gpu/cuda/blas.h"

namespace gpublas::gpu::cuda {
namespace {

// The fastest of three, since the first loads kernels.
double seconds_for(const Call& product, cublasHandle_t handle, CUstream stream) {
  double least = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Stopwatch watch;
    launch_kernel(handle, product);
    driver().cuStreamSynchronize(stream);
    least = std::min(least, watch.seconds());
  }
  return least;
}

double time_both(cublasHandle_t handle, CUstream stream, bool forced) {
  constexpr Index kOrder = 2048, kTerms = 512;
  // The emulation's cost depends on how the exponents spread.
  std::vector<double> factor(kOrder * kTerms);
  for (std::size_t i = 0; i < factor.size(); ++i) factor[i] = static_cast<double>(i * 7919 % 10007) / 10007 - 0.5;
  const Driver& api = driver();
  CUdeviceptr memory = 0;
  if (api.cuMemAlloc.unchecked(&memory, sizeof(double) * kOrder * (kTerms + kOrder)) != CUDA_SUCCESS) return 0;
  api.cuMemcpyAsync(memory, device_pointer(factor.data()), sizeof(double) * factor.size(), stream);
  api.cuStreamSynchronize(stream);
  const auto* first = reinterpret_cast<double*>(memory);  // NOLINT(performance-no-int-to-ptr)
  const Call product{.routine = Routine::gemm,
                     .precision = Precision::d,
                     .alpha = Scalar(1.0),
                     .a = Matrix::of(first, kOrder, kTerms, kOrder),
                     .b = Matrix::of(first, kTerms, kOrder, kTerms),
                     .c = Matrix::of(first + kOrder * kTerms, kOrder, kOrder, kOrder)};
  use_native_doubles(handle);
  const double native = seconds_for(product, handle, stream);
  emulate_doubles(handle, forced);
  const double emulated = seconds_for(product, handle, stream);
  api.cuMemFree(memory);
  return native / emulated;
}

}  // namespace

bool can_emulate_doubles(CUdevice device) {
  return cublas().set_mantissa_control.exists() && generation_of(device) >= 80 &&
         variable_text("CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT").empty() &&
         variable_text("CUBLAS_EMULATION_SPECIAL_VALUES_SUPPORT_MASK").empty();
}

// Pedantic mode overrules NVIDIA's variable, but it takes the tensor cores from doubles.
void use_native_doubles(cublasHandle_t handle) {
  static const bool kWouldEmulate = is_switched_on("CUBLAS_EMULATE_DOUBLE_PRECISION");
  cublas().cublasSetMathMode(handle, kWouldEmulate ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH);
}

void emulate_doubles(cublasHandle_t handle, bool forced) {
  constexpr int kFixedPointMath = 8, kDynamic = 0, kPerformant = 1, kEager = 2;
  const Cublas& api = cublas();
  api.set_math_mode(handle, kFixedPointMath);
  api.set_mantissa_control(handle, kDynamic);
  api.set_emulation_strategy(handle, forced ? kEager : kPerformant);
}

// Once for each GPU, since a later channel would measure one that is in use.
double measure_emulation(CUdevice device, cublasHandle_t handle, CUstream stream, bool forced) {
  static constinit std::array<std::atomic<double>, 64> gains{};
  std::atomic<double>& gain = gains[to_size(device) % gains.size()];
  if (gain == 0) gain = time_both(handle, stream, forced);
  return gain;
}

}  // namespace gpublas::gpu::cuda
