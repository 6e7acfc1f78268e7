// The CUDA driver and cuBLAS, opened at run time. The driver's own API serves in place of the CUDA runtime: that is
// one library fewer to find, and it leaves the program's current device and last error alone.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>
#include <cusolver_common.h>

#include "gpu/device.h"
#include "os/shared_library.h"

// A member named after the function. The headers' macros turn a name into its versioned form, such as cuMemAlloc_v2,
// in the member, in its uses and, through the second expansion, in the symbol.
#define GPUBLAS_QUOTE(name) #name
#define GPUBLAS_IMPORT(name) Import<decltype(&::name)> name = {library, GPUBLAS_QUOTE(name)}
#define GPUBLAS_IMPORT_FOUR(name, need, s, d, c, z)                                     \
  PerPrecision<decltype(&::s), decltype(&::d), decltype(&::c), decltype(&::z)> name = { \
      {library, GPUBLAS_QUOTE(s), need},                                                \
      {library, GPUBLAS_QUOTE(d), need},                                                \
      {library, GPUBLAS_QUOTE(c), need},                                                \
      {library, GPUBLAS_QUOTE(z), need}}
#define GPUBLAS_CUBLAS(name, s, d, c, z) \
  GPUBLAS_IMPORT_FOUR(name, Need::required, cublas##s##_64, cublas##d##_64, cublas##c##_64, cublas##z##_64)

namespace gpublas::gpu::cuda {

enum class Need : std::uint8_t { required, optional };

template <class Function>
class Import {
 public:
  Import(const os::SharedLibrary& library, const char* name, Need need = Need::required)
      : function_(reinterpret_cast<Function>(library.symbol(name))), name_(name) {
    if (!exists() && need == Need::required)
      throw DeviceError("CUDA 12 or later is needed; this function is missing", name);
  }

  // An optional one may be called only if it does.
  [[nodiscard]] bool exists() const { return function_ != nullptr; }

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

// One routine in the four precisions.
template <class S, class D, class C, class Z>
struct PerPrecision {
  Import<S> s;
  Import<D> d;
  Import<C> c;
  Import<Z> z;

  [[nodiscard]] bool exists(Precision precision) const {
    return std::array{s.exists(), d.exists(), c.exists(), z.exists()}[ordinal(precision)];
  }

  template <class... Arguments>
  void operator()(Precision precision, Arguments... arguments) const {
    with(precision, [&](const auto& function) { function(arguments...); });
  }

  template <class... Arguments>
  auto unchecked(Precision precision, Arguments... arguments) const {
    return with(precision, [&](const auto& function) { return function.unchecked(arguments...); });
  }

 private:
  template <class Use>
  auto with(Precision precision, Use use) const {
    switch (precision) {
      case Precision::s: return use(s);
      case Precision::d: return use(d);
      case Precision::c: return use(c);
      case Precision::z: break;
    }
    return use(z);
  }
};

struct Driver {
  os::SharedLibrary library;
  GPUBLAS_IMPORT(cuGetErrorString);
  GPUBLAS_IMPORT(cuInit);
  GPUBLAS_IMPORT(cuDriverGetVersion);
  GPUBLAS_IMPORT(cuDeviceGetCount);
  GPUBLAS_IMPORT(cuDeviceGet);
  GPUBLAS_IMPORT(cuDeviceGetAttribute);
  GPUBLAS_IMPORT(cuDeviceGetName);
  GPUBLAS_IMPORT(cuDeviceTotalMem);
  GPUBLAS_IMPORT(cuDevicePrimaryCtxGetState);
  GPUBLAS_IMPORT(cuDevicePrimaryCtxRetain);
  GPUBLAS_IMPORT(cuDevicePrimaryCtxRelease);
  GPUBLAS_IMPORT(cuCtxGetId);
  GPUBLAS_IMPORT(cuCtxGetCurrent);
  GPUBLAS_IMPORT(cuCtxPushCurrent);
  GPUBLAS_IMPORT(cuCtxPopCurrent);
  GPUBLAS_IMPORT(cuCtxSynchronize);
  GPUBLAS_IMPORT(cuThreadExchangeStreamCaptureMode);
  GPUBLAS_IMPORT(cuPointerGetAttributes);
  GPUBLAS_IMPORT(cuMemGetInfo);
  GPUBLAS_IMPORT(cuMemAlloc);
  GPUBLAS_IMPORT(cuMemFree);
  GPUBLAS_IMPORT(cuMemHostAlloc);
  GPUBLAS_IMPORT(cuMemFreeHost);
  GPUBLAS_IMPORT(cuMemHostGetDevicePointer);
  GPUBLAS_IMPORT(cuMemHostRegister);
  GPUBLAS_IMPORT(cuMemHostUnregister);
  GPUBLAS_IMPORT(cuMemsetD8Async);
  GPUBLAS_IMPORT(cuMemcpyAsync);
  GPUBLAS_IMPORT(cuMemcpy2DAsync);
  GPUBLAS_IMPORT(cuModuleLoadData);
  GPUBLAS_IMPORT(cuModuleGetFunction);
  GPUBLAS_IMPORT(cuFuncSetAttribute);
  GPUBLAS_IMPORT(cuLaunchKernel);
  GPUBLAS_IMPORT(cuStreamCreate);
  GPUBLAS_IMPORT(cuStreamDestroy);
  GPUBLAS_IMPORT(cuLaunchHostFunc);
  GPUBLAS_IMPORT(cuStreamWaitEvent);
  GPUBLAS_IMPORT(cuStreamWriteValue32);
  GPUBLAS_IMPORT(cuStreamQuery);
  GPUBLAS_IMPORT(cuStreamSynchronize);
  GPUBLAS_IMPORT(cuEventCreate);
  GPUBLAS_IMPORT(cuEventDestroy);
  GPUBLAS_IMPORT(cuEventRecord);
  GPUBLAS_IMPORT(cuEventQuery);
  // The first form of this function, which every driver has.
  Import<CUresult (*)(CUdeviceptr, std::size_t, CUdevice, CUstream)> prefetch = {library, "cuMemPrefetchAsync"};
};

struct Cublas {
  os::SharedLibrary library;
  GPUBLAS_IMPORT(cublasGetStatusString);
  GPUBLAS_IMPORT(cublasGetProperty);
  GPUBLAS_IMPORT(cublasCreate);
  GPUBLAS_IMPORT(cublasDestroy);
  GPUBLAS_IMPORT(cublasSetStream);
  GPUBLAS_IMPORT(cublasSetMathMode);
  GPUBLAS_IMPORT(cublasSetPointerMode);
  // For emulation, whose types older headers lack.
  using Setter = Import<cublasStatus_t (*)(cublasHandle_t, int)>;
  Setter set_math_mode = {library, "cublasSetMathMode"};
  Setter set_emulation_strategy = {library, "cublasSetEmulationStrategy", Need::optional};
  Setter set_mantissa_control = {library, "cublasSetFixedPointEmulationMantissaControl", Need::optional};
  GPUBLAS_CUBLAS(gemm_batch, SgemmStridedBatched, DgemmStridedBatched, CgemmStridedBatched, ZgemmStridedBatched);
#include "routines/cublas_imports.inc"
};

// Each opens its library at the first use, or throws DeviceError. cuBLAS is opened only once the driver works.
const Driver& driver();
const Cublas& cublas();
// Null unless a usable driver is in the process already.
const Driver* loaded_driver() noexcept;

// Each context loads an image once, so that all its devices share the kernels that have been used.
CUresult load_module(CUmodule* module, const void* image);

inline CUdeviceptr device_pointer(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }
inline std::size_t to_size(Index value) { return static_cast<std::size_t>(value); }
int attribute(CUdevice device, CUdevice_attribute which);
// Ten times the compute capability.
int generation_of(CUdevice device);

// From cublasGetProperty or its like.
std::string version_of(const auto& get_property) {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    get_property(part, &number);
    text.append(text.empty() ? "" : ".").append(std::to_string(number));
  }
  return text;
}

const char* describe(CUresult status);
const char* describe(cublasStatus_t status);
const char* describe(cusolverStatus_t status);

template <class Function>
template <class Status>
void Import<Function>::check(Status status) const {
  if (status != Status{}) throw DeviceError(name_, describe(status));
}

}  // namespace gpublas::gpu::cuda
