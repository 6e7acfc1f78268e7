// The functions with 32-bit sizes are as fast as the newer ones, and only they include orgqr.
#include "gpu/cuda/solver.h"

#include <atomic>
#include <new>

#include "gpu/cuda/api.h"
#include "gpu/cuda/kernels.h"
#include "gpu/cuda/toolkit.h"
#include "os/threads.h"

#define GPUBLAS_SOLVER(name, real, complex) \
  GPUBLAS_IMPORT_FOUR(name, cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, cusolverDnZ##complex)
#define GPUBLAS_SIZED_SOLVER(real, complex) \
  GPUBLAS_SOLVER(real, real, complex);      \
  GPUBLAS_SOLVER(real##_size, real##_bufferSize, complex##_bufferSize)

namespace gpublas::gpu {
namespace cuda {
namespace {

struct Cusolver {
  os::SharedLibrary library;
  GPUBLAS_IMPORT(cusolverGetProperty);
  GPUBLAS_IMPORT(cusolverDnCreate);
  GPUBLAS_IMPORT(cusolverDnSetStream);
  GPUBLAS_SOLVER(getrs, getrs, getrs);
  GPUBLAS_SOLVER(potrs, potrs, potrs);
  GPUBLAS_SIZED_SOLVER(getrf, getrf);
  GPUBLAS_SIZED_SOLVER(potrf, potrf);
  GPUBLAS_SIZED_SOLVER(geqrf, geqrf);
  GPUBLAS_SIZED_SOLVER(orgqr, ungqr);
  GPUBLAS_SIZED_SOLVER(syevd, heevd);
};

// Threads race to set one of these. A static's guard could be held by one that waits for the loader's lock.
constinit std::atomic<const Cusolver*> cusolver{nullptr};
constinit std::atomic<const DeviceError*> cusolver_trouble{nullptr};

template <class T>
void set_once(std::atomic<const T*>& place, const T* fresh) {
  if (const T* none = nullptr; !place.compare_exchange_strong(none, fresh)) delete fresh;
}

os::SharedLibrary open_cusolver() {
  int cublas_version = 0;
  cublas().cublasGetProperty(MAJOR_VERSION, &cublas_version);
  return find_cusolver(cublas().library, cublas_version);
}

int narrow(Index size) { return static_cast<int>(size); }

cusolverEigMode_t eigen_mode(const Call& call) {
  return call.routine == Routine::syevd ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

}  // namespace

std::optional<Index> Solver::workspace(const Call& call) {
  const Cusolver* api = cusolver;
  if (api == nullptr) return std::nullopt;
  if (handle_ == nullptr) {
    cusolverDnHandle_t handle = nullptr;
    // On a full GPU this reports an internal error.
    if (api->cusolverDnCreate.unchecked(&handle) != CUSOLVER_STATUS_SUCCESS) return std::nullopt;
    handle_ = handle;
  }
  int length = 0;
  const auto ask = [&](const auto& function, auto... arguments) {
    const cusolverStatus_t status = function.unchecked(call.precision, handle_, arguments..., &length);
    return status == CUSOLVER_STATUS_SUCCESS && length >= 0 ? std::optional(length * call.a.element_size)
                                                            : std::nullopt;
  };
  const Pointer none{nullptr};
  const int m = narrow(call.a.rows), n = narrow(call.a.cols), lda = narrow(call.a.ld);
  using enum Routine;
  switch (call.routine) {
    case getrf: return ask(api->getrf_size, m, n, none, lda);
    case potrf: return ask(api->potrf_size, fill_mode(call.uplo), n, none, lda);
    case geqrf: return ask(api->geqrf_size, m, n, none, lda);
    case orgqr: return ask(api->orgqr_size, m, n, narrow(call.b.cols), none, lda, none);
    case syevd:
    case syevd_values: return ask(api->syevd_size, eigen_mode(call), fill_mode(call.uplo), n, none, lda, none);
    default: return 0;
  }
}

void Solver::launch(cudaStream_t stream, const Call& call) const {
  const Cusolver& api = *cusolver;
  api.cusolverDnSetStream(handle_, stream);
  const auto run = [&](const auto& function, auto... arguments) {
    function(call.precision, handle_, arguments..., call.work->info);
  };
  const Pointer a{call.a.data}, b{call.b.data}, c{call.c.data}, work{call.work->numbers.data};
  const int m = narrow(call.a.rows), n = narrow(call.a.cols), lda = narrow(call.a.ld);
  const int nrhs = narrow(call.c.cols), ldc = narrow(call.c.ld), lwork = narrow(call.work->numbers.cols);
  const cublasFillMode_t uplo = fill_mode(call.uplo);
  using enum Routine;
  switch (call.routine) {
    case getrs: return run(api.getrs, operation(call.op_a), n, nrhs, a, lda, b, c, ldc);
    case potrs: return run(api.potrs, uplo, n, nrhs, a, lda, c, ldc);
    case getrf: return run(api.getrf, m, n, a, lda, work, b);
    case potrf: return run(api.potrf, uplo, n, a, lda, work, lwork);
    case geqrf: return run(api.geqrf, m, n, a, lda, b, work, lwork);
    case orgqr: return run(api.orgqr, m, n, narrow(call.b.cols), a, lda, b, work, lwork);
    case syevd:
    case syevd_values: return run(api.syevd, eigen_mode(call), uplo, n, a, lda, b, work, lwork);
    default: throw DeviceError("no kernel for this routine");
  }
}

std::string describe_solver() {
  if (const char* trouble = open_solver()) return std::string("none, so LAPACK stays on the CPU: ") + trouble;
  const Cusolver& api = *cusolver;
  return version_of(api.cusolverGetProperty) + ", " + api.library.path();
}

const char* describe(cusolverStatus_t status) {
  switch (status) {
    case CUSOLVER_STATUS_ALLOC_FAILED: return "out of memory";
    case CUSOLVER_STATUS_INVALID_VALUE: return "an invalid argument";
    case CUSOLVER_STATUS_EXECUTION_FAILED: return "a kernel failed";
    default: return "an error in cuSOLVER";
  }
}

}  // namespace cuda

const char* open_solver() noexcept {
  using namespace cuda;
  if (cusolver == nullptr && cusolver_trouble == nullptr) {
    const os::CallerShielded shielded;
    const os::Loading loading;
    try {
      set_once(cusolver, new (std::nothrow) Cusolver{open_cusolver()});
    } catch (const DeviceError& error) {
      set_once(cusolver_trouble, new (std::nothrow) DeviceError(error));
    }
  }
  if (cusolver != nullptr) return nullptr;
  const DeviceError* trouble = cusolver_trouble;
  return trouble != nullptr ? trouble->what() : "the host's memory ran out";
}

}  // namespace gpublas::gpu
