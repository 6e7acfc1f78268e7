#include "gpu/cuda/own_kernels.h"

namespace gpublas::gpu::cuda {

// From gpu/kernels/embed.py.
#if GPUBLAS_HAS_NVCC
extern const unsigned char kMachineCode[], kPortableCode[];
#else
constexpr const unsigned char *kMachineCode = nullptr, *kPortableCode = nullptr;
#endif

bool has_own_kernels() { return GPUBLAS_HAS_NVCC; }

bool OwnKernels::load() {
  if (is_loaded_ || !has_own_kernels()) return is_loaded_;
  const Driver& api = driver();
  CUmodule module = nullptr;
  CUresult status = load_module(&module, kMachineCode);
  // The driver compiles this one, for a GPU or a CUDA that the build's toolkit did not know.
  if (status != CUDA_SUCCESS) status = load_module(&module, kPortableCode);
  if (status == CUDA_ERROR_OUT_OF_MEMORY) return false;
  api.cuModuleLoadData.check(status);
#define GPUBLAS_NAME_OF(Kernel) "gpublas_" #Kernel,
  for (std::size_t i = 0; const char* name : {GPUBLAS_EACH_KERNEL(GPUBLAS_NAME_OF)})
    api.cuModuleGetFunction(&functions_[i++], module, name);
#undef GPUBLAS_NAME_OF
  is_loaded_ = true;
  return true;
}

void OwnKernels::launch(CUstream stream, const OwnKernel& kernel) const {
  constexpr unsigned kBlock = 256;
  OwnKernel own = kernel;
  kernels::Count threads = kernel.threads();
  std::array<void*, 3> arguments{std::visit([](auto& body) -> void* { return &body; }, own.arguments), &own.is_complex,
                                 &threads};
  driver().cuLaunchKernel(functions_[kernel.arguments.index()], static_cast<unsigned>(ceil_div(threads, kBlock)), 1U,
                          1U, kBlock, 1U, 1U, 0U, stream, arguments.data(), nullptr);
}

}  // namespace gpublas::gpu::cuda
