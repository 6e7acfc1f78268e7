#include <algorithm>
#include <complex>

#include "abi/decode.h"
#include "abi/xerbla.h"
#include "cpu/builtin.h"
#include "route/dispatch.h"

namespace gpublas::abi {
namespace {

// Positions in the Fortran argument list.
enum Argument : std::uint8_t { kValid, kTransA, kTransB, kM, kN, kK, kLda = 8, kLdb = 10, kLdc = 13 };

struct Operand {
  std::optional<Op> op;
  const void* data;
  Index ld;
};

template <class T>
Matrix as_stored(Op op, const Operand& operand, Index rows, Index cols) {
  const Region shape = stored(op, {0, rows}, {0, cols});
  return Matrix::of(static_cast<const T*>(operand.data), shape.rows.size(), shape.cols.size(), operand.ld);
}

// The column-major product. Returns the first bad argument, having done nothing, if there is one.
template <class T>
Argument gemm(Index m, Index n, Index k, T alpha, const Operand& a, const Operand& b, T beta, void* c, Index ldc) {
  if (!a.op) return kTransA;
  if (!b.op) return kTransB;
  if (m < 0) return kM;
  if (n < 0) return kN;
  if (k < 0) return kK;
  const Call call{.routine = Routine::gemm,
                  .precision = kPrecisionOf<T>,
                  .op_a = for_type<T>(*a.op),
                  .op_b = for_type<T>(*b.op),
                  .alpha = Scalar(alpha),
                  .beta = Scalar(beta),
                  .a = as_stored<T>(*a.op, a, m, k),
                  .b = as_stored<T>(*b.op, b, k, n),
                  .c = Matrix::of(static_cast<T*>(c), m, n, ldc)};
  if (a.ld < std::max<Index>(1, call.a.rows)) return kLda;
  if (b.ld < std::max<Index>(1, call.b.rows)) return kLdb;
  if (ldc < std::max<Index>(1, m)) return kLdc;

  if (m == 0 || n == 0) return kValid;
  if (k == 0 || alpha == T(0)) {
    cpu::scale(call.c, call.precision, call.beta);
  } else {
    route::dispatch(call);
  }
  return kValid;
}

template <class T>
void fortran_gemm(Index m, Index n, Index k, T alpha, const Operand& a, const Operand& b, T beta, void* c, Index ldc) {
  const Argument bad = gemm(m, n, k, alpha, a, b, beta, c, ldc);
  if (bad != kValid) report_to_fortran(Routine::gemm, kPrecisionOf<T>, bad);
}

Argument before_swap(Argument argument) {
  for (const auto& [first, second] : {std::pair{kTransA, kTransB}, std::pair{kM, kN}, std::pair{kLda, kLdb}}) {
    if (argument == first) return second;
    if (argument == second) return first;
  }
  return argument;
}

// A row-major matrix is its transpose in column-major, so the row-major product is C' = B' A'.
template <class T>
void cblas_gemm(int layout, Index m, Index n, Index k, T alpha, const Operand& a, const Operand& b, T beta, void* c,
                Index ldc) {
  if (layout != CblasColMajor && layout != CblasRowMajor) return report_to_cblas(Routine::gemm, kPrecisionOf<T>, 1);
  // Netlib checks transa first in both layouts.
  const bool swap = layout == CblasRowMajor && a.op;
  const Argument bad = gemm(swap ? n : m, swap ? m : n, k, alpha, swap ? b : a, swap ? a : b, beta, c, ldc);
  if (bad != kValid) report_to_cblas(Routine::gemm, kPrecisionOf<T>, 1 + (swap ? before_swap(bad) : bad));
}

}  // namespace
}  // namespace gpublas::abi

// T is the number type; Element and CblasScalar are how the C signatures spell it.
#define GPUBLAS_GEMM(name, T, Element, CblasScalar)                                                                    \
  void name##_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const Element* alpha, \
               const Element* a, const int* lda, const Element* b, const int* ldb, const Element* beta, Element* c,    \
               const int* ldc) {                                                                                       \
    using namespace gpublas::abi;                                                                                      \
    fortran_gemm<T>(*m, *n, *k, load<T>(alpha), {decode_op(transa), a, *lda}, {decode_op(transb), b, *ldb},            \
                    load<T>(beta), c, *ldc);                                                                           \
  }                                                                                                                    \
  void cblas_##name(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k,          \
                    CblasScalar alpha, const Element* a, int lda, const Element* b, int ldb, CblasScalar beta,         \
                    Element* c, int ldc) {                                                                             \
    using namespace gpublas::abi;                                                                                      \
    cblas_gemm<T>(layout, m, n, k, load<T>(alpha), {decode_op(transa), a, lda}, {decode_op(transb), b, ldb},           \
                  load<T>(beta), c, ldc);                                                                              \
  }

GPUBLAS_GEMM(sgemm, float, float, float)
GPUBLAS_GEMM(dgemm, double, double, double)
GPUBLAS_GEMM(cgemm, std::complex<float>, void, const void*)
GPUBLAS_GEMM(zgemm, std::complex<double>, void, const void*)
