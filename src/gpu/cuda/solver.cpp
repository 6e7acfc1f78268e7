// For the factorisations, the functions with 32-bit sizes are as fast as the newer ones.
#include "gpu/cuda/solver.h"

#include <atomic>
#include <new>
#include <tuple>

#include "core/solver_arguments.h"
#include "gpu/cuda/api.h"
#include "gpu/cuda/blas.h"
#include "gpu/cuda/own_kernels.h"
#include "gpu/cuda/solver_eigen.h"
#include "gpu/cuda/toolkit.h"
#include "os/threads.h"

// A version that lacks one of these loses only the routines that need it.
#define GPUBLAS_CUSOLVER(name, real, complex)                                                           \
  GPUBLAS_IMPORT_FOUR(name, Need::optional, cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex, \
                      cusolverDnZ##complex)
#define GPUBLAS_CUSOLVER_WITH_SIZE(real, complex) \
  GPUBLAS_CUSOLVER(real, real, complex);          \
  GPUBLAS_CUSOLVER(real##_size, real##_bufferSize, complex##_bufferSize)
#define GPUBLAS_EIGENSOLVER(name)                                                               \
  Eigensolver<decltype(&cusolverDnX##name##_bufferSize), decltype(&cusolverDnX##name)> name = { \
      {library, "cusolverDnX" #name "_bufferSize", Need::optional}, {library, "cusolverDnX" #name, Need::optional}}

namespace gpublas::gpu {
namespace cuda {
namespace {

struct Cusolver {
  os::SharedLibrary library;
  GPUBLAS_IMPORT(cusolverGetProperty);
  GPUBLAS_IMPORT(cusolverDnCreate);
  GPUBLAS_IMPORT(cusolverDnDestroy);
  GPUBLAS_IMPORT(cusolverDnSetStream);
  GPUBLAS_IMPORT(cusolverDnCreateParams);
  GPUBLAS_IMPORT(cusolverDnDestroyParams);
  // For emulation, whose types older headers lack.
  using Setter = Import<cusolverStatus_t (*)(cusolverDnHandle_t, int)>;
  Setter set_math_mode = {library, "cusolverDnSetMathMode", Need::optional};
  Setter set_mantissa_control = {library, "cusolverDnSetFixedPointEmulationMantissaControl", Need::optional};
  GPUBLAS_CUSOLVER(getrs, getrs, getrs);
  GPUBLAS_CUSOLVER(potrs, potrs, potrs);
  GPUBLAS_CUSOLVER_WITH_SIZE(getrf, getrf);
  GPUBLAS_CUSOLVER_WITH_SIZE(potrf, potrf);
  GPUBLAS_CUSOLVER_WITH_SIZE(geqrf, geqrf);
  GPUBLAS_EIGENSOLVER(syevd);
#if CUSOLVER_VERSION >= 11701
  GPUBLAS_EIGENSOLVER(geev);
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

// The three kinds of step below have the same methods. scratch_bytes() is empty if cuSOLVER refuses the step.

// A function with 32-bit sizes, and the query of its workspace if it needs one.
template <class Run, class... Query>
struct Step32 {
  explicit Step32(Precision own, Run function, Query... query) : precision(own), run(function), queries(query...) {}

  [[nodiscard]] bool exists() const {
    return run.function.exists(precision) &&
           std::apply([&](const auto&... query) { return (query.function.exists(precision) && ...); }, queries);
  }
  [[nodiscard]] std::optional<Index> scratch_bytes(const Session& session) const {
    int length = 0;
    if constexpr (sizeof...(Query) > 0) {
      const auto& query = std::get<0>(queries);
      const auto ask = [&](auto... each) {
        return query.function.unchecked(precision, session.handle, each..., &length);
      };
      if (std::apply(ask, query.arguments) != CUSOLVER_STATUS_SUCCESS || length < 0) return std::nullopt;
    }
    return length * size_of(precision);
  }
  void launch(const Session& session, int* info) const {
    std::apply([&](auto... each) { run.function(precision, session.handle, each..., info); }, run.arguments);
  }

  Precision precision;
  Run run;
  std::tuple<Query...> queries;
};

template <class Functions, class Arguments>
struct Step64 {
  Step64(const Functions& own, Arguments given, void* work) : functions(own), arguments(given), scratch(work) {}

  [[nodiscard]] bool exists() const { return functions.exists(); }
  [[nodiscard]] std::optional<Index> scratch_bytes(const Session& session) const {
    typename Functions::Bytes bytes;
    if (functions.ask(session, arguments, bytes) != CUSOLVER_STATUS_SUCCESS) return std::nullopt;
    return static_cast<Index>(bytes.on_device);
  }
  void launch(const Session& session, int* info) const { functions.launch(session, arguments, scratch, info); }

  const Functions& functions;
  Arguments arguments;
  void* scratch;
};

struct UnknownStep {
  [[nodiscard]] static bool exists() { return false; }
  [[nodiscard]] static std::optional<Index> scratch_bytes(const Session& /*session*/) { return std::nullopt; }
  static void launch(const Session& /*session*/, int* /*info*/) { throw DeviceError("cuSOLVER has no such routine"); }
};

// Returns visit(the step, as one of those).
auto with_functions(const Cusolver& api, const SolverCall& step, const Matrix& scratch, auto visit) {
  using std::tuple;
  const tuple work(Pointer{scratch.data}, narrow(scratch.rows / size_of(step.precision)));
  const auto use = [&](const auto&... functions) { return visit(Step32(step.precision, functions...)); };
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
      const tuple matrix = std::tuple_cat(tuple(fill_mode(call.uplo)), sizes(call.n), with_ld(call.a));
      return use(bound(api.potrf, matrix, work), bound(api.potrf_size, matrix));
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
    case Routine::syevd:
      return visit(Step64(api.syevd, arguments_of(lapack::Syevd(step), step.precision), scratch.data));
#if CUSOLVER_VERSION >= 11701
    case Routine::geev: return visit(Step64(api.geev, arguments_of(lapack::Geev(step), step.precision), scratch.data));
#endif
    default: return visit(UnknownStep());
  }
}

bool has_step(const Cusolver& api, Routine routine, Precision precision) {
  return with_functions(api, {routine, precision}, {}, [](const auto& own) { return own.exists(); });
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
  return trouble != nullptr ? trouble->what() : "CPU memory ran out";
}

}  // namespace

void Solver::close() noexcept {
  if (params_ != nullptr) cusolver.load()->cusolverDnDestroyParams.unchecked(params_);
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
  if (params_ == nullptr) api->cusolverDnCreateParams(&params_);
  return with_functions(*api, step, {}, [&](const auto& own) {
    return own.scratch_bytes({handle_, params_, nullptr});
  });
}

void Solver::launch(cudaStream_t stream, const SolverCall& step, const Matrix& scratch) const {
  const Cusolver& api = *cusolver;
  api.cusolverDnSetStream(handle_, stream);
  auto* info = static_cast<int*>(step.arguments[step.position_of("info")].address);
  with_functions(api, step, scratch, [&](const auto& own) { own.launch({handle_, params_, stream}, info); });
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
