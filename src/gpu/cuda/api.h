// The CUDA driver and cuBLAS, opened at run time. The driver's own API serves in place of the CUDA runtime: that is
// one library fewer to find, and it leaves the program's current device and last error alone.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>

#include "core/shared_library.h"
#include "gpu/device.h"

// A member named after the function. The headers' macros turn a name into its versioned form, such as cuMemAlloc_v2,
// in the member, in its uses and, through the second expansion, in the symbol.
#define GPUBLAS_QUOTE(name) #name
#define GPUBLAS_IMPORT(name) Import<decltype(&::name)> name = {library, GPUBLAS_QUOTE(name)}

namespace gpublas::gpu::cuda {

template <class Function>
class Import {
 public:
  Import(const SharedLibrary& library, const char* name)
      : function_(reinterpret_cast<Function>(library.symbol(name))), name_(name) {
    if (function_ == nullptr) throw DeviceError("CUDA 12 or later is needed; this function is missing", name);
  }

  template <class... Arguments>
  auto unchecked(Arguments... arguments) const {
    return function_(arguments...);
  }

  // Throws DeviceError unless the call succeeds.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    check(function_(arguments...));
  }

  template <class Status>
  void check(Status status) const;

 private:
  Function function_;
  const char* name_;
};

struct Driver {
  SharedLibrary library;
  GPUBLAS_IMPORT(cuGetErrorString);
  GPUBLAS_IMPORT(cuInit);
  GPUBLAS_IMPORT(cuDriverGetVersion);
  GPUBLAS_IMPORT(cuDeviceGet);
  GPUBLAS_IMPORT(cuDeviceGetAttribute);
  GPUBLAS_IMPORT(cuDevicePrimaryCtxRetain);
  GPUBLAS_IMPORT(cuCtxGetId);
  GPUBLAS_IMPORT(cuCtxPushCurrent);
  GPUBLAS_IMPORT(cuCtxPopCurrent);
  GPUBLAS_IMPORT(cuMemGetInfo);
  GPUBLAS_IMPORT(cuMemAlloc);
  GPUBLAS_IMPORT(cuMemFree);
  GPUBLAS_IMPORT(cuMemHostAlloc);
  GPUBLAS_IMPORT(cuMemcpyAsync);
  GPUBLAS_IMPORT(cuMemcpy2DAsync);
  GPUBLAS_IMPORT(cuStreamCreate);
  GPUBLAS_IMPORT(cuStreamWaitEvent);
  GPUBLAS_IMPORT(cuStreamSynchronize);
  GPUBLAS_IMPORT(cuEventCreate);
  GPUBLAS_IMPORT(cuEventRecord);
  GPUBLAS_IMPORT(cuEventQuery);
};

struct Cublas {
  SharedLibrary library;
  GPUBLAS_IMPORT(cublasGetStatusString);
  GPUBLAS_IMPORT(cublasCreate);
  GPUBLAS_IMPORT(cublasSetStream);
  GPUBLAS_IMPORT(cublasSetMathMode);
  GPUBLAS_IMPORT(cublasSetPointerMode);
  GPUBLAS_IMPORT(cublasSgemm_64);
  GPUBLAS_IMPORT(cublasDgemm_64);
  GPUBLAS_IMPORT(cublasCgemm_64);
  GPUBLAS_IMPORT(cublasZgemm_64);
  GPUBLAS_IMPORT(cublasSaxpy_64);
  GPUBLAS_IMPORT(cublasSdot_64);
  GPUBLAS_IMPORT(cublasSnrm2_64);
  GPUBLAS_IMPORT(cublasIsamax_64);
};

// Each opens its library at the first use, or throws DeviceError. cuBLAS is opened only once the driver works.
const Driver& driver();
const Cublas& cublas();

const char* describe(CUresult status);
const char* describe(cublasStatus_t status);

template <class Function>
template <class Status>
void Import<Function>::check(Status status) const {
  if (status != Status{}) throw DeviceError(name_, describe(status));
}

}  // namespace gpublas::gpu::cuda
