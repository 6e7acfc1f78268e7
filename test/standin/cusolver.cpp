// cuSOLVER's routines on OpenBLAS's LAPACK.
#pragma GCC visibility push(default)
#include <cusolverDn.h>
#pragma GCC visibility pop
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <type_traits>

#include "standin/system.h"
#include "standin/typed.h"

struct cusolverDnContext {  // NOLINT(readability-identifier-naming)
  CUstream stream;
};

namespace {

using standin::letter_of;
using standin::require;
using standin::require_matrix;
using standin::require_vector;

// Longer than any workspace that LAPACK needs for order n. Not from operator new, which tests make fail.
struct HostWork {
  explicit HostWork(int n)
      : length(2 * n * n + 64 * n + 64), memory(std::calloc(length, 2 * sizeof(double)), std::free) {}
  int length;
  std::unique_ptr<void, void (*)(void*)> memory;
};

// Values go by address, as Fortran takes them. No routine here has more than two letters.
cusolverStatus_t lapack(cusolverDnHandle_t handle, const char* name, int* info, const auto&... arguments) {
  static void* const kLibrary = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  if (standin::use(handle->stream) != CUDA_SUCCESS) return CUSOLVER_STATUS_EXECUTION_FAILED;
  require_vector(info, 1);
  const auto address = []<class T>(const T& argument) -> const void* {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  };
  using Function = void(decltype(address(arguments))..., int*, std::size_t, std::size_t);
  reinterpret_cast<Function*>(dlsym(kLibrary, name))(address(arguments)..., info, 1, 1);
  require(*info >= 0, "LAPACK refuses these arguments");
  return CUSOLVER_STATUS_SUCCESS;
}

// Each routine asks for another length, so that an answer to the wrong query shows.
int length_for(int routine, int n) { return (routine + 1) * n + 1; }
enum Sized : std::uint8_t { kPotrf, kGeqrf, kGetrf, kSyevd, kGeev };

cusolverStatus_t answer(Sized routine, int n, int* length) {
  *length = length_for(routine, n);
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T>
void use_workspace(Sized routine, int n, T* work, int length) {
  require(length >= length_for(routine, n), "a workspace is shorter than its query asked for");
  require_vector(work, length);
  std::memset(static_cast<void*>(work), 0xFF, length * sizeof(T));
}

template <class T>
cusolverStatus_t getrf(const char* name, cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* work, int* pivots,
                       int* info) {
  require_matrix(a, m, n, lda);
  require_vector(pivots, std::min(m, n));
  use_workspace(kGetrf, n, work, length_for(kGetrf, n));
  return lapack(handle, name, info, m, n, a, lda, pivots);
}

template <class T>
cusolverStatus_t getrs(const char* name, cusolverDnHandle_t handle, cublasOperation_t trans, int n, int nrhs,
                       const T* a, int lda, const int* pivots, T* b, int ldb, int* info) {
  require_matrix(a, n, n, lda);
  require_vector(pivots, n);
  require_matrix(b, n, nrhs, ldb);
  return lapack(handle, name, info, letter_of(trans), n, nrhs, a, lda, pivots, b, ldb);
}

template <class T>
cusolverStatus_t potrf(const char* name, cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, T* a, int lda,
                       T* work, int length, int* info) {
  require_matrix(a, n, n, lda);
  use_workspace(kPotrf, n, work, length);
  return lapack(handle, name, info, letter_of(uplo), n, a, lda);
}

template <class T>
cusolverStatus_t potrs(const char* name, cusolverDnHandle_t handle, cublasFillMode_t uplo, int n, int nrhs, const T* a,
                       int lda, T* b, int ldb, int* info) {
  require_matrix(a, n, n, lda);
  require_matrix(b, n, nrhs, ldb);
  return lapack(handle, name, info, letter_of(uplo), n, nrhs, a, lda, b, ldb);
}

template <class T>
cusolverStatus_t geqrf(const char* name, cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* tau, T* work,
                       int length, int* info) {
  require_matrix(a, m, n, lda);
  require_vector(tau, std::min(m, n));
  use_workspace(kGeqrf, n, work, length);
  const HostWork own(n);
  return lapack(handle, name, info, m, n, a, lda, tau, own.memory.get(), own.length);
}

// Of the 64-bit interface, which counts in bytes and has one on the host too.
void use_workspaces(Sized routine, std::int64_t n, void* work, size_t length, void* host_work, size_t host_length) {
  use_workspace(routine, static_cast<int>(n), static_cast<char*>(work), static_cast<int>(length));
  require(host_length >= length && !standin::is_on_device(host_work, 1), "a wrong workspace on the host");
  std::memset(host_work, 0xFF, host_length);
}

template <class T, class Real>
cusolverStatus_t syevd(const char* name, cusolverDnHandle_t handle, cusolverEigMode_t job, cublasFillMode_t uplo, int n,
                       void* a, int lda, void* w, int* info) {
  require_matrix(static_cast<T*>(a), n, n, lda);
  require_vector(static_cast<Real*>(w), n);
  const HostWork numbers(n), reals(n), integers(n);
  const auto run = [&](auto... for_complex) {
    return lapack(handle, name, info, job == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N', letter_of(uplo), n, a, lda, w,
                  numbers.memory.get(), numbers.length, for_complex..., integers.memory.get(), integers.length);
  };
  if constexpr (std::is_same_v<T, Real>) {
    return run();
  } else {
    return run(reals.memory.get(), reals.length);
  }
}

}  // namespace

cusolverStatus_t cusolverGetProperty(libraryPropertyType /*which*/, int* value) {
  *value = 0;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = static_cast<cusolverDnHandle_t>(standin::map_memory(sizeof **handle));
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  standin::unmap_memory(handle, sizeof *handle);
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

struct cusolverDnParams {};  // NOLINT(readability-identifier-naming)

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  static constinit cusolverDnParams only;
  *params = &only;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t) { return CUSOLVER_STATUS_SUCCESS; }

// Built without these, it stands for a version that lacks a routine.
#ifndef WITHOUT_EIGEN
cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                             cublasFillMode_t, int64_t n, cudaDataType, const void*, int64_t,
                                             cudaDataType, const void*, cudaDataType, size_t* on_device,
                                             size_t* on_host) {
  *on_device = *on_host = length_for(kSyevd, static_cast<int>(n));
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t job,
                                  cublasFillMode_t uplo, int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType of_w, void* w, cudaDataType computed, void* work, size_t length,
                                  void* host_work, size_t host_length, int* info) {
  const bool is_single = type == CUDA_R_32F || type == CUDA_C_32F;
  require(params != nullptr && of_w == (is_single ? CUDA_R_32F : CUDA_R_64F) && computed == type, "a wrong type");
  use_workspaces(kSyevd, n, work, length, host_work, host_length);
  const auto run = [&](auto function, const char* name) {
    return function(name, handle, job, uplo, static_cast<int>(n), a, static_cast<int>(lda), w, info);
  };
  if (type == CUDA_R_32F) return run(syevd<float, float>, "ssyevd_");
  if (type == CUDA_R_64F) return run(syevd<double, double>, "dsyevd_");
  return is_single ? run(syevd<cuComplex, float>, "cheevd_") : run(syevd<cuDoubleComplex, double>, "zheevd_");
}
#endif

#if CUSOLVER_VERSION >= 11701 && !defined(WITHOUT_EIGEN)
cusolverStatus_t cusolverDnXgeev_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                            cusolverEigMode_t, int64_t n, cudaDataType, const void*, int64_t,
                                            cudaDataType, const void*, cudaDataType, const void*, int64_t, cudaDataType,
                                            const void*, int64_t, cudaDataType, size_t* on_device, size_t* on_host) {
  *on_device = *on_host = length_for(kGeev, static_cast<int>(n));
  return CUSOLVER_STATUS_SUCCESS;
}

// Of the combinations of types, only those in which all are the same.
cusolverStatus_t cusolverDnXgeev(cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t jobvl,
                                 cusolverEigMode_t jobvr, int64_t n, cudaDataType type, void* a, int64_t lda,
                                 cudaDataType of_w, void* w, cudaDataType of_vl, void*, int64_t, cudaDataType of_vr,
                                 void* vr, int64_t ldvr, cudaDataType computed, void* work, size_t length,
                                 void* host_work, size_t host_length, int* info) {
  require(params != nullptr && of_w == type && of_vl == type && of_vr == type && computed == type, "a wrong type");
  require(jobvl == CUSOLVER_EIG_MODE_NOVECTOR, "cuSOLVER has no left eigenvectors");
  const int order = static_cast<int>(n);
  use_workspaces(kGeev, n, work, length, host_work, host_length);
  const HostWork numbers(order), reals(order);
  const auto run = [&]<class T>(const char* name, T* values) {
    require_matrix(static_cast<T*>(a), n, n, lda);
    require_matrix(static_cast<T*>(vr), n, n, ldvr);
    const auto with = [&](auto... rest) {
      return lapack(handle, name, info, 'N', jobvr == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N', order, a,
                    static_cast<int>(lda), values, rest...);
    };
    require_vector(values, std::is_floating_point_v<T> ? 2 * n : n);
    if constexpr (std::is_floating_point_v<T>) {
      return with(values + n, vr, 1, vr, static_cast<int>(ldvr), numbers.memory.get(), numbers.length);
    } else {
      return with(vr, 1, vr, static_cast<int>(ldvr), numbers.memory.get(), numbers.length, reals.memory.get());
    }
  };
  if (type == CUDA_R_32F) return run("sgeev_", static_cast<float*>(w));
  if (type == CUDA_R_64F) return run("dgeev_", static_cast<double*>(w));
  return type == CUDA_C_32F ? run("cgeev_", static_cast<cuComplex*>(w))
                            : run("zgeev_", static_cast<cuDoubleComplex*>(w));
}
#endif

// A definition that differs from the header's prototype does not compile.
#define DEFINE(name) extern "C" cusolverStatus_t cusolverDn##name
using Handle = cusolverDnHandle_t;
using Fill = cublasFillMode_t;
using Trans = cublasOperation_t;

// clang-format off
#define LINEAR_EQUATIONS(P, p, T)                                                                                      \
  DEFINE(P##getrf_bufferSize)(Handle, int, int n, T*, int, int* length) { return answer(kGetrf, n, length); }          \
  DEFINE(P##getrf)(Handle h, int m, int n, T* a, int lda, T* work, int* pivots, int* info) {                           \
    return getrf(#p "getrf_", h, m, n, a, lda, work, pivots, info);                                                    \
  }                                                                                                                    \
  DEFINE(P##getrs)(Handle h, Trans trans, int n, int nrhs, const T* a, int lda, const int* pivots, T* b, int ldb,      \
                   int* info) {                                                                                        \
    return getrs(#p "getrs_", h, trans, n, nrhs, a, lda, pivots, b, ldb, info);                                        \
  }                                                                                                                    \
  DEFINE(P##potrf_bufferSize)(Handle, Fill, int n, T*, int, int* length) { return answer(kPotrf, n, length); }         \
  DEFINE(P##potrf)(Handle h, Fill uplo, int n, T* a, int lda, T* work, int length, int* info) {                        \
    return potrf(#p "potrf_", h, uplo, n, a, lda, work, length, info);                                                 \
  }                                                                                                                    \
  DEFINE(P##potrs)(Handle h, Fill uplo, int n, int nrhs, const T* a, int lda, T* b, int ldb, int* info) {              \
    return potrs(#p "potrs_", h, uplo, n, nrhs, a, lda, b, ldb, info);                                                 \
  }

#define QR(P, p, T)                                                                                                    \
  DEFINE(P##geqrf_bufferSize)(Handle, int, int n, T*, int, int* length) { return answer(kGeqrf, n, length); }          \
  DEFINE(P##geqrf)(Handle h, int m, int n, T* a, int lda, T* tau, T* work, int length, int* info) {                    \
    return geqrf(#p "geqrf_", h, m, n, a, lda, tau, work, length, info);                                               \
  }

LINEAR_EQUATIONS(S, s, float)
LINEAR_EQUATIONS(D, d, double)
LINEAR_EQUATIONS(C, c, cuComplex)
LINEAR_EQUATIONS(Z, z, cuDoubleComplex)
QR(S, s, float)
QR(D, d, double)
QR(C, c, cuComplex)
QR(Z, z, cuDoubleComplex)
// clang-format on
