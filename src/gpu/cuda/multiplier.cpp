#include "gpu/cuda/multiplier.h"

#include "gpu/cuda/blas.h"
#include "gpu/cuda/emulated_doubles.h"

namespace gpublas::gpu::cuda {
namespace {

bool is_product(const Call& call) { return call.routine == Routine::gemm || traits(call.routine).is_rank_k_update; }

// Up to Hopper, a GPU with tensor cores for doubles is spared the time that measuring takes.
bool may_gain_by_emulation(CUdevice device) {
  return attribute(device, CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) > 2 || generation_of(device) > 90;
}

}  // namespace

void Multiplier::prepare(CUdevice device, cublasHandle_t handle, CUstream stream) {
  constexpr double kLeastGain = 1.2;
  if (!is_forced() && options_.arithmetic != Arithmetic::automatic) return;
  if (is_forced()) split_.load(device);
  if (split_.is_loaded()) emulation_.single_gain = SplitProducts::kGain;
  if (!has_own_kernels() || !can_emulate_doubles(device)) return;
  const bool measures = !options_.reproducible && may_gain_by_emulation(device);
  const double gain = measures ? measure_emulation(device, handle, stream, is_forced()) : 0;
  if ((gain < kLeastGain && !is_forced()) || !kernels_.load()) return;
  driver().cuMemHostAlloc(reinterpret_cast<void**>(&has_extremes_), sizeof(int), 0U);
  emulation_.double_gain = gain > 0 ? gain : 1;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver that gave the memory is open.
void Multiplier::close() noexcept {
  if (has_extremes_ != nullptr) driver().cuMemFreeHost.unchecked(has_extremes_);
}

void Multiplier::launch(cublasHandle_t handle, CUstream stream, const Call& call, const Repeat& repeat,
                        bool is_for_solver) {
  if (!is_for_solver && is_product(call) && split_.can_run(call, repeat)) {
    ++emulated_kernels_;
    return split_.launch(stream, call, repeat);
  }
  if (!is_double(call.precision)) {
    // Only pedantic mode keeps NVIDIA's variables from giving floats TF32 or an emulation, and it costs them nothing.
    const bool may_round = options_.arithmetic == Arithmetic::tf32 && level(call.routine) == 3 && !is_for_solver;
    cublas().cublasSetMathMode(handle, may_round ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_PEDANTIC_MATH);
  } else if (is_to_emulate(stream, call, repeat)) {
    ++emulated_kernels_;
    emulate_doubles(handle, is_forced());
  } else {
    use_native_doubles(handle);
  }
  launch_kernel(handle, call, repeat);
}

// cuBLAS's emulation loses digits of subnormal numbers.
bool Multiplier::is_to_emulate(CUstream stream, const Call& call, const Repeat& repeat) {
  if (emulation_.double_gain == 0 || !is_product(call) || !(is_forced() || Emulation::suits(call))) return false;
  *has_extremes_ = 0;
  for (const Role role : {Role::a, Role::b}) {
    if (!call.has_array(role)) continue;
    const Matrix& input = call[role];
    const kernels::Array array{input.data, input.rows, input.cols, input.ld};
    kernels_.launch(stream, {kernels::FindExtremes{array, repeat.count, repeat.strides[role], has_extremes_},
                             is_complex(call.precision)});
  }
  driver().cuStreamSynchronize(stream);
  return *has_extremes_ == 0;
}

}  // namespace gpublas::gpu::cuda
