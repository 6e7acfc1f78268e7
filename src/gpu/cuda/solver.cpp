// The functions with 32-bit sizes are as fast as the newer ones.
#include "gpu/cuda/solver.h"

#include <atomic>
#include <new>
#include <tuple>

#include "core/solver_arguments.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/blas.h"
#include "gpu/cuda/own_kernels.h"
#include "gpu/cuda/solver_geev.h"
#include "gpu/cuda/toolkit.h"
#include "os/threads.h"

// A version that lacks one of these loses only the routines that need it.
#define GPUBLAS_CUSOLVER(name, real, complex)                                                           \
  GPUBLAS_IMPORT_FOUR(name, Need::optional, cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, \
                      cusolverDnZ##complex)
#define GPUBLAS_CUSOLVER_WITH_SIZE(real, complex) \
  GPUBLAS_CUSOLVER(real, real, complex);          \
  GPUBLAS_CUSOLVER(real##_size, real##_bufferSize, complex##_bufferSize)

namespace gpublas::gpu {
namespace cuda {
namespace {

// For a step that no case below binds.
struct Absent {
  [[nodiscard]] static bool exists(Precision /*precision*/) { return false; }
  void operator()(auto... /*arguments*/) const { throw DeviceError("cuSOLVER has no such routine"); }
};

struct Cusolver {
  os::SharedLibrary library;
  GPUBLAS_IMPORT(cusolverGetProperty);
  GPUBLAS_IMPORT(cusolverDnCreate);
  GPUBLAS_IMPORT(cusolverDnDestroy);
  GPUBLAS_IMPORT(cusolverDnSetStream);
  // For emulation, whose types older headers lack.
  using Setter = Import<cusolverStatus_t (*)(cusolverDnHandle_t, int)>;
  Setter set_math_mode = {library, "cusolverDnSetMathMode", Need::optional};
  Setter set_mantissa_control = {library, "cusolverDnSetFixedPointEmulationMantissaControl", Need::optional};
  Absent absent{};
  GPUBLAS_CUSOLVER(getrs, getrs, getrs);
  GPUBLAS_CUSOLVER(potrs, potrs, potrs);
  GPUBLAS_CUSOLVER_WITH_SIZE(getrf, getrf);
  GPUBLAS_CUSOLVER_WITH_SIZE(potrf, potrf);
  GPUBLAS_CUSOLVER_WITH_SIZE(geqrf, geqrf);
  GPUBLAS_CUSOLVER_WITH_SIZE(syevd, heevd);
#ifdef GPUBLAS_HAS_GEEV
  GeneralEigen geev{library};
#endif
};

// Threads race to set one of these. A static's guard could be held by one that waits for the loader's lock.
constinit std::atomic<const Cusolver*> cusolver{nullptr};
constinit std::atomic<const DeviceError*> cusolver_trouble{nullptr};

template <class T>
void set_once(std::atomic<const T*>& place, const T* fresh) {
  if (const T* none = nullptr; !place.compare_exchange_strong(none, fresh)) delete fresh;
}

os::SharedLibrary open_cusolver() {
  if (!has_own_kernels()) throw DeviceError("gpublas was built without nvcc, so it could not check the results");
  int cublas_version = 0;
  cublas().cublasGetProperty(MAJOR_VERSION, &cublas_version);
  return find_cusolver(cublas().library, cublas_version);
}

int narrow(Index size) { return static_cast<int>(size); }
Pointer data(const Operand& operand) { return {operand.matrix.data}; }
auto with_ld(const Operand& operand) { return std::tuple(data(operand), narrow(operand.matrix.ld)); }
auto sizes(auto... all) { return std::tuple(narrow(all)...); }
cublasFillMode_t fill_mode(char uplo) { return uplo == 'U' ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER; }
cublasOperation_t operation(char trans) {
  return trans == 'N' ? CUBLAS_OP_N : trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

// A function with the arguments between its handle and its last, which is the info or the length asked for.
template <class Function, class Arguments>
struct Bound {
  const Function& function;
  Arguments arguments;
};

template <class Function>
auto bound(const Function& function, auto... tuples) {
  return Bound<Function, decltype(std::tuple_cat(tuples...))>{function, std::tuple_cat(tuples...)};
}

// Returns use(the step, the query of its workspace), or use(the step) if it needs none.
auto with_functions(const Cusolver& api, const SolverCall& step, const Matrix& scratch, auto use) {
  using std::tuple;
  const tuple work(Pointer{scratch.data}, narrow(scratch.rows / size_of(step.precision)));
  // Most take the query's arguments, and then the workspace.
  const auto regular = [&](const auto& function, const auto& query, auto... arguments) {
    return use(bound(function, arguments..., work), bound(query, arguments...));
  };
  switch (step.routine) {
    case Routine::getrf: {
      const lapack::Getrf call(step);
      const tuple matrix = std::tuple_cat(sizes(call.m, call.n), with_ld(call.a));
      return use(bound(api.getrf, matrix, tuple(std::get<0>(work), data(call.ipiv))), bound(api.getrf_size, matrix));
    }
    case Routine::getrs: {
      const lapack::Getrs call(step);
      return use(bound(api.getrs, tuple(operation(call.trans)), sizes(call.n, call.nrhs), with_ld(call.a),
                       tuple(data(call.ipiv)), with_ld(call.b)));
    }
    case Routine::potrf: {
      const lapack::Potrf call(step);
      return regular(api.potrf, api.potrf_size, tuple(fill_mode(call.uplo)), sizes(call.n), with_ld(call.a));
    }
    case Routine::potrs: {
      const lapack::Potrs call(step);
      return use(
          bound(api.potrs, tuple(fill_mode(call.uplo)), sizes(call.n, call.nrhs), with_ld(call.a), with_ld(call.b)));
    }
    case Routine::geqrf: {
      const lapack::Geqrf call(step);
      const tuple matrix = std::tuple_cat(sizes(call.m, call.n), with_ld(call.a));
      return use(bound(api.geqrf, matrix, tuple(data(call.tau)), work), bound(api.geqrf_size, matrix));
    }
    case Routine::syevd: {
      const lapack::Syevd call(step);
      const tuple options(call.jobz == 'V' ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                          fill_mode(call.uplo));
      return regular(api.syevd, api.syevd_size, options, sizes(call.n), with_ld(call.a), tuple(data(call.w)));
    }
#ifdef GPUBLAS_HAS_GEEV
    case Routine::geev: {
      const tuple call{lapack::Geev(step)};
      return use(bound(api.geev, call, tuple(scratch)), bound(api.geev, call));
    }
#endif
    default: return use(bound(api.absent));
  }
}

bool has_step(const Cusolver& api, Routine routine, Precision precision) {
  return with_functions(api, {routine, precision}, {},
                        [=](const auto&... each) { return (each.function.exists(precision) && ...); });
}

const char* open_library() {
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

}  // namespace

void Solver::close() noexcept {
  if (handle_ != nullptr) cusolver.load()->cusolverDnDestroy.unchecked(handle_);
}

std::optional<Index> Solver::scratch_for(const SolverCall& step) {
  const Cusolver* api = cusolver;
  if (api == nullptr || !has_step(*api, step.routine, step.precision)) return std::nullopt;
  if (handle_ == nullptr) {
    cusolverDnHandle_t handle = nullptr;
    // On a full GPU this reports an internal error.
    if (api->cusolverDnCreate.unchecked(&handle) != CUSOLVER_STATUS_SUCCESS) return std::nullopt;
    handle_ = handle;
    if (emulates_doubles_ && api->set_mantissa_control.exists()) {
      constexpr int kFixedPointMath = 4, kDynamic = 0;
      api->set_mantissa_control(handle, kDynamic);
      api->set_math_mode(handle, kFixedPointMath);
    }
  }
  int length = 0;
  const auto ask = [&](const auto& query) {
    const auto call = [&](auto... each) { return query.function.unchecked(step.precision, handle_, each..., &length); };
    return std::apply(call, query.arguments) == CUSOLVER_STATUS_SUCCESS;
  };
  const bool is_known =
      with_functions(*api, step, {}, [&](const auto& /*step*/, const auto&... query) { return (ask(query) && ...); });
  return is_known && length >= 0 ? std::optional(length * size_of(step.precision)) : std::nullopt;
}

void Solver::launch(cudaStream_t stream, const SolverCall& step, const Matrix& scratch) const {
  const Cusolver& api = *cusolver;
  api.cusolverDnSetStream(handle_, stream);
  const Pointer info{step.address(step.position_of("info"))};
  with_functions(api, step, scratch, [&](const auto& own, const auto&... /*query*/) {
    std::apply([&](auto... each) { own.function(step.precision, handle_, each..., info); }, own.arguments);
  });
}

std::string describe_solver() {
  if (const char* trouble = open_library()) return std::string("none, so LAPACK stays on the CPU: ") + trouble;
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

const char* open_solver(Routine routine, Precision precision) noexcept {
  if (const char* trouble = cuda::open_library()) return trouble;
  const auto exists = [=](Routine step) { return cuda::has_step(*cuda::cusolver, step, precision); };
  return std::ranges::all_of(describe(routine).steps, exists) ? nullptr
                                                              : "this version lacks a function for the routine";
}

}  // namespace gpublas::gpu
