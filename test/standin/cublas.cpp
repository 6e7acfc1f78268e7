// cuBLAS's routines on the built-in kernels.
#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "standin/system.h"
#include "standin/typed.h"

struct cublasContext {  // NOLINT(readability-identifier-naming)
  CUstream stream;
  cublasPointerMode_t pointer_mode;
  bool emulates_doubles;
};

namespace {

using namespace gpublas;
using standin::letter_of;
using standin::require;
using Handle = cublasHandle_t;
using Fill = cublasFillMode_t;
using Trans = cublasOperation_t;
using Size = std::int64_t;

constinit std::atomic<bool> torn_down{false};

template <class T>
constexpr Precision kOf = std::is_same_v<T, float>       ? Precision::s
                          : std::is_same_v<T, double>    ? Precision::d
                          : std::is_same_v<T, cuComplex> ? Precision::c
                                                         : Precision::z;

Op op_of(Trans trans) { return make_op(letter_of(trans) != 'N', letter_of(trans) == 'C'); }
Uplo uplo_of(Fill fill) { return letter_of(fill) == 'U' ? Uplo::upper : Uplo::lower; }
Side side_of(cublasSideMode_t side) { return letter_of(side) == 'L' ? Side::left : Side::right; }
Diag diag_of(cublasDiagType_t diag) { return diag == CUBLAS_DIAG_UNIT ? Diag::unit : Diag::stored; }

// A real number is a complex one whose other bytes are zero.
template <class T>
Scalar scalar(Handle handle, const T* value) {
  require(handle->pointer_mode == CUBLAS_POINTER_MODE_HOST,
          "a scalar on the host was passed in the device's pointer mode");
  return Scalar(*value);
}

// The matrix X for which op(X) has these rows and columns.
template <class T>
Matrix matrix(const T* first, Size rows, Size cols, Size ld, Trans trans = CUBLAS_OP_N) {
  if (trans != CUBLAS_OP_N) std::swap(rows, cols);
  standin::require_matrix(first, rows, cols, ld);
  return Matrix::of(first, rows, cols, ld);
}

template <class T>
Matrix vector(const T* first, Size length, Size increment) {
  return matrix(first, 1, length, increment);
}

template <class T>
Matrix result(Handle handle, const T* place) {
  require(handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE,
          "a result on the device was asked for in the host's pointer mode");
  return vector(place, 1, 1);
}

cublasStatus_t use(Handle handle) {
  return standin::use(handle->stream) == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

bool adds_term_by_term(const Call& call) {
  return call.routine == Routine::gemm && transposes(call.op_a) && call.op_b == Op::none &&
         std::getenv("STANDIN_TERM_BY_TERM") != nullptr;
}

void multiply_term_by_term(const Call& call) {
  with_type(call.precision, [&]<class T>(T) {
    const T alpha = call.alpha.as<T>(), beta = call.beta.as<T>();
    for (Index col = 0; col < call.c.cols; ++col) {
      for (Index row = 0; row < call.c.rows; ++row) {
        const T *x = &call.a.at<T>(0, row), *y = &call.b.at<T>(0, col);
        T sum{};
        for (Index i = 0; i < call.b.rows; ++i) sum += multiply(conjugate_if(conjugates(call.op_a), x[i]), y[i]);
        T& result = call.c.at<T>(row, col);
        result = alpha * sum + (beta != T() ? beta * result : T());
      }
    }
  });
}

void compute(const Call& call) {
  // As the real one does, it sets up an exit handler when it first takes a path.
  static constinit std::array<std::atomic_flag, kRoutines * kPrecisions> taken{};
  if (!taken[ordinal(call.routine) * kPrecisions + ordinal(call.precision)].test_and_set())
    std::atexit([] { torn_down = true; });
  cpu::limit_threads(1);
  adds_term_by_term(call) ? multiply_term_by_term(call) : cpu::run(call);
  require(!torn_down, "cuBLAS was in use after its exit handlers had run");
}

bool only_takes_time(Handle handle, const Call& call) {
  const char* times = std::getenv("STANDIN_DOUBLE_MS");
  if (times == nullptr || call.precision != Precision::d || call.multiply_adds() < 0x1p31) return false;
  char* rest = nullptr;
  const long native = std::strtol(times, &rest, 10), emulated = std::strtol(rest, nullptr, 10);
  std::this_thread::sleep_for(std::chrono::milliseconds(handle->emulates_doubles ? emulated : native));
  return true;
}

bool outlasts_watchdog(const Call& call) {
  constexpr double kPeak = 67e12, kLimitSeconds = 2;
  const char* penalty = std::getenv("STANDIN_DOUBLE_PENALTY");
  return std::getenv("STANDIN_WATCHDOG") != nullptr && penalty != nullptr && is_double(call.precision) &&
         call.flops() * std::strtod(penalty, nullptr) / kPeak > kLimitSeconds;
}

cublasStatus_t launch(Handle handle, const Call& call) {
  const cublasStatus_t status = use(handle);
  if (status != CUBLAS_STATUS_SUCCESS || only_takes_time(handle, call)) return status;
  require(!outlasts_watchdog(call), "a kernel outlasted the watchdog");
  compute(call);
  return status;
}

template <class T>
cublasStatus_t on_pair(Routine routine, Handle h, Size n, const T* x, Size incx, T* y, Size incy, Scalar alpha = {},
                       Scalar beta = {}, const Matrix& parameters = {}) {
  return launch(h, {.routine = routine,
                    .precision = kOf<T>,
                    .alpha = alpha,
                    .beta = beta,
                    .a = vector(x, n, incx),
                    .b = parameters,
                    .c = vector(y, n, incy)});
}

template <class T>
cublasStatus_t reduce(Routine routine, Handle h, Size n, const T* x, Size incx, const auto* place,
                      const Matrix& y = {}) {
  return launch(h, {.routine = routine, .precision = kOf<T>, .a = vector(x, n, incx), .b = y, .c = result(h, place)});
}

template <class T>
Call product(Handle h, Trans transa, Trans transb, Size m, Size n, Size k, const T* alpha, const T* a, Size lda,
             const T* b, Size ldb, const T* beta, T* c, Size ldc) {
  return {.routine = Routine::gemm,
          .precision = kOf<T>,
          .op_a = op_of(transa),
          .op_b = op_of(transb),
          .alpha = scalar(h, alpha),
          .beta = scalar(h, beta),
          .a = matrix(a, m, k, lda, transa),
          .b = matrix(b, k, n, ldb, transb),
          .c = matrix(c, m, n, ldc)};
}

template <class T>
cublasStatus_t update(Routine routine, Handle h, Fill uplo, Trans trans, Size n, Size k, const auto* alpha, const T* a,
                      Size lda, const T* b, Size ldb, const auto* beta, T* c, Size ldc) {
  const Trans refused = has_real_diagonal(routine) ? CUBLAS_OP_T : CUBLAS_OP_C;
  require(!is_complex(kOf<T>) || trans != refused, "a rank-k update has the wrong kind of transpose");
  return launch(h, {.routine = routine,
                    .precision = kOf<T>,
                    .op_a = op_of(trans),
                    .uplo = uplo_of(uplo),
                    .alpha = scalar(h, alpha),
                    .beta = scalar(h, beta),
                    .a = matrix(a, n, k, lda, trans),
                    .b = matrix(b, n, k, ldb, trans),
                    .c = matrix(c, n, n, ldc)});
}

template <class T>
cublasStatus_t triangular(Routine routine, Handle h, cublasSideMode_t side, Fill uplo, Trans trans,
                          cublasDiagType_t diag, Size m, Size n, const T* alpha, const T* a, Size lda, T* b, Size ldb) {
  const Size order = side == CUBLAS_SIDE_LEFT ? m : n;
  return launch(h, {.routine = routine,
                    .precision = kOf<T>,
                    .op_a = op_of(trans),
                    .uplo = uplo_of(uplo),
                    .side = side_of(side),
                    .diag = diag_of(diag),
                    .alpha = scalar(h, alpha),
                    .a = matrix(a, order, order, lda),
                    .c = matrix(b, m, n, ldb)});
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "stand-in error"; }

cublasStatus_t cublasGetProperty(libraryPropertyType which, int* value) {
  const int major = std::getenv("STANDIN_CUDA_12") != nullptr ? 12 : 13;
  *value = which == MAJOR_VERSION ? major : 0;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(Handle* handle) {
  standin::await_kernel();
  cublasContext fresh{};
  const cublasStatus_t status = use(&fresh);
  // Not from the heap, which tests make fail and watch for leaks.
  if (status == CUBLAS_STATUS_SUCCESS) *handle = static_cast<Handle>(standin::map_memory(sizeof fresh));
  return status;
}

cublasStatus_t cublasDestroy(Handle handle) {
  standin::unmap_memory(handle, sizeof *handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(Handle handle, cudaStream_t stream) {
  handle->stream = stream;
  return use(handle);
}

cublasStatus_t cublasSetMathMode(Handle handle, cublasMath_t mode) {
  handle->emulates_doubles = static_cast<int>(mode) == 8;
  return use(handle);
}

// Older headers lack these two.
#define SETTER(function, symbol) \
  extern "C" [[gnu::visibility("default")]] cublasStatus_t function(Handle handle, int value) asm(#symbol)
SETTER(set_mantissa_control, cublasSetFixedPointEmulationMantissaControl);
SETTER(set_emulation_strategy, cublasSetEmulationStrategy);

cublasStatus_t set_mantissa_control(Handle handle, int value) {
  require(value == 0, "only the dynamic form of emulation keeps double precision");
  return use(handle);
}

cublasStatus_t set_emulation_strategy(Handle handle, int value) {
  require(value == 1 || value == 2, "no such strategy");
  return use(handle);
}

cublasStatus_t cublasSetPointerMode(Handle handle, cublasPointerMode_t mode) {
  handle->pointer_mode = mode;
  return use(handle);
}

// A definition that differs from the header's prototype does not compile.
#define DEFINE(name) extern "C" cublasStatus_t cublas##name##_64

// clang-format off
#define SCAL(name, routine, T, Factor)                                                                                 \
  DEFINE(name)(Handle h, Size n, const Factor* alpha, T* x, Size incx) {                                               \
    return on_pair(Routine::routine, h, n, x, incx, x, incx, scalar(h, alpha));                                        \
  }
#define DOT(name, routine, T)                                                                                          \
  DEFINE(name)(Handle h, Size n, const T* x, Size incx, const T* y, Size incy, T* sum) {                               \
    return reduce(Routine::routine, h, n, x, incx, sum, vector(y, n, incy));                                           \
  }
#define REDUCTION(name, routine, T, Result)                                                                            \
  DEFINE(name)(Handle h, Size n, const T* x, Size incx, Result* value) {                                               \
    return reduce(Routine::routine, h, n, x, incx, value);                                                             \
  }
#define LEVEL1(P, p, norm, rotation, T, R)                                                                             \
  DEFINE(P##axpy)(Handle h, Size n, const T* alpha, const T* x, Size incx, T* y, Size incy) {                          \
    return on_pair(Routine::axpy, h, n, x, incx, y, incy, scalar(h, alpha));                                           \
  }                                                                                                                    \
  DEFINE(P##copy)(Handle h, Size n, const T* x, Size incx, T* y, Size incy) {                                          \
    return on_pair(Routine::copy, h, n, x, incx, y, incy);                                                             \
  }                                                                                                                    \
  DEFINE(P##swap)(Handle h, Size n, T* x, Size incx, T* y, Size incy) {                                                \
    return on_pair(Routine::swap, h, n, x, incx, y, incy);                                                             \
  }                                                                                                                    \
  DEFINE(rotation)(Handle h, Size n, T* x, Size incx, T* y, Size incy, const R* c, const R* s) {                       \
    return on_pair(Routine::rot, h, n, x, incx, y, incy, scalar(h, c), scalar(h, s));                                  \
  }                                                                                                                    \
  SCAL(P##scal, scal, T, T)                                                                                            \
  REDUCTION(norm##nrm2, nrm2, T, R)                                                                                    \
  REDUCTION(norm##asum, asum, T, R)                                                                                    \
  REDUCTION(I##p##amax, iamax, T, Size)                                                                                \
  REDUCTION(I##p##amin, iamin, T, Size)

#define GER(name, which, T)                                                                                            \
  DEFINE(name)(Handle h, Size m, Size n, const T* alpha, const T* x, Size incx, const T* y, Size incy, T* a,           \
               Size lda) {                                                                                             \
    return launch(h, {.routine = Routine::which, .precision = kOf<T>, .alpha = scalar(h, alpha),                       \
                      .beta = Scalar::one(kOf<T>), .a = vector(x, m, incx), .b = vector(y, n, incy),                   \
                      .c = matrix(a, m, n, lda)});                                                                     \
  }
#define LEVEL2(P, hermitian, T)                                                                                        \
  DEFINE(P##gemv)(Handle h, Trans trans, Size m, Size n, const T* alpha, const T* a, Size lda, const T* x, Size incx,  \
                  const T* beta, T* y, Size incy) {                                                                    \
    const bool turned = trans != CUBLAS_OP_N;                                                                          \
    return launch(h, {.routine = Routine::gemv, .precision = kOf<T>, .op_a = op_of(trans), .alpha = scalar(h, alpha),  \
                      .beta = scalar(h, beta), .a = matrix(a, m, n, lda), .b = vector(x, turned ? m : n, incx),        \
                      .c = vector(y, turned ? n : m, incy)});                                                          \
  }                                                                                                                    \
  DEFINE(hermitian)(Handle h, Fill uplo, Size n, const T* alpha, const T* a, Size lda, const T* x, Size incx,          \
                    const T* beta, T* y, Size incy) {                                                                  \
    return launch(h, {.routine = Routine::symv, .precision = kOf<T>, .uplo = uplo_of(uplo), .alpha = scalar(h, alpha), \
                      .beta = scalar(h, beta), .a = matrix(a, n, n, lda), .b = vector(x, n, incx),                     \
                      .c = vector(y, n, incy)});                                                                       \
  }                                                                                                                    \
  DEFINE(P##trsv)(Handle h, Fill uplo, Trans trans, cublasDiagType_t diag, Size n, const T* a, Size lda, T* x,         \
                  Size incx) {                                                                                         \
    return launch(h, {.routine = Routine::trsv, .precision = kOf<T>, .op_a = op_of(trans), .uplo = uplo_of(uplo),      \
                      .diag = diag_of(diag), .a = matrix(a, n, n, lda), .c = vector(x, n, incx)});                     \
  }

#define SYMMETRIC(P, one_sided, rank_k, rank_2k, T, Real)                                                              \
  DEFINE(P##one_sided)(Handle h, cublasSideMode_t side, Fill uplo, Size m, Size n, const T* alpha, const T* a,         \
                       Size lda, const T* b, Size ldb, const T* beta, T* c, Size ldc) {                                \
    const Size order = side == CUBLAS_SIDE_LEFT ? m : n;                                                               \
    return launch(h, {.routine = Routine::one_sided, .precision = kOf<T>, .uplo = uplo_of(uplo),                       \
                      .side = side_of(side), .alpha = scalar(h, alpha), .beta = scalar(h, beta),                       \
                      .a = matrix(a, order, order, lda), .b = matrix(b, m, n, ldb), .c = matrix(c, m, n, ldc)});       \
  }                                                                                                                    \
  DEFINE(P##rank_k)(Handle h, Fill uplo, Trans trans, Size n, Size k, const Real* alpha, const T* a, Size lda,         \
                    const Real* beta, T* c, Size ldc) {                                                                \
    return update(Routine::rank_k, h, uplo, trans, n, k, alpha, a, lda, a, lda, beta, c, ldc);                         \
  }                                                                                                                    \
  DEFINE(P##rank_2k)(Handle h, Fill uplo, Trans trans, Size n, Size k, const T* alpha, const T* a, Size lda,           \
                     const T* b, Size ldb, const Real* beta, T* c, Size ldc) {                                         \
    return update(Routine::rank_2k, h, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                        \
  }
#define LEVEL3(P, T)                                                                                                   \
  DEFINE(P##gemm)(Handle h, Trans transa, Trans transb, Size m, Size n, Size k, const T* alpha, const T* a, Size lda,  \
                  const T* b, Size ldb, const T* beta, T* c, Size ldc) {                                               \
    return launch(h, product(h, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc));                        \
  }                                                                                                                    \
  DEFINE(P##gemmStridedBatched)(Handle h, Trans transa, Trans transb, Size m, Size n, Size k, const T* alpha,          \
                                const T* a, Size lda, long long stridea, const T* b, Size ldb, long long strideb,      \
                                const T* beta, T* c, Size ldc, long long stridec, Size count) {                        \
    const cublasStatus_t status = use(h);                                                                              \
    for (Size i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; ++i) {                                              \
      compute(product(h, transa, transb, m, n, k, alpha, a + i * stridea, lda, b + i * strideb, ldb, beta,             \
                      c + i * stridec, ldc));                                                                          \
    }                                                                                                                  \
    return status;                                                                                                     \
  }                                                                                                                    \
  DEFINE(P##trmm)(Handle h, cublasSideMode_t side, Fill uplo, Trans trans, cublasDiagType_t diag, Size m, Size n,      \
                  const T* alpha, const T* a, Size lda, const T* b, Size ldb, T* c, Size ldc) {                        \
    require(b == c && ldb == ldc, "the stand-in has trmm only in place");                                              \
    return triangular(Routine::trmm, h, side, uplo, trans, diag, m, n, alpha, a, lda, c, ldc);                         \
  }                                                                                                                    \
  DEFINE(P##trsm)(Handle h, cublasSideMode_t side, Fill uplo, Trans trans, cublasDiagType_t diag, Size m, Size n,      \
                  const T* alpha, const T* a, Size lda, T* b, Size ldb) {                                              \
    return triangular(Routine::trsm, h, side, uplo, trans, diag, m, n, alpha, a, lda, b, ldb);                         \
  }                                                                                                                    \
  SYMMETRIC(P, symm, syrk, syr2k, T, T)

#define REAL(P, p, T)                                                                                                  \
  LEVEL1(P, p, P, P##rot, T, T) LEVEL2(P, P##symv, T) LEVEL3(P, T) DOT(P##dot, dot, T) GER(P##ger, ger, T)             \
  DEFINE(P##rotm)(Handle h, Size n, T* x, Size incx, T* y, Size incy, const T* parameters) {                           \
    return on_pair(Routine::rotm, h, n, x, incx, y, incy, {}, {}, Matrix::of(parameters, 1, 5, 1));                    \
  }
#define COMPLEX(P, p, norm, mixed, T, R)                                                                               \
  LEVEL1(P, p, norm, mixed##rot, T, R) LEVEL2(P, P##hemv, T) LEVEL3(P, T) SCAL(mixed##scal, rscal, T, R)               \
  DOT(P##dotu, dot, T) DOT(P##dotc, dotc, T) GER(P##geru, ger, T) GER(P##gerc, gerc, T)                                \
  SYMMETRIC(P, hemm, herk, her2k, T, R)

REAL(S, s, float)
REAL(D, d, double)
COMPLEX(C, c, Sc, Cs, cuComplex, float)
COMPLEX(Z, z, Dz, Zd, cuDoubleComplex, double)
// clang-format on
