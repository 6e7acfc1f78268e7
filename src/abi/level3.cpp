// A row-major call is the column-major call that computes the transpose of its result.
#include "abi/entry.h"
#include "abi/gemm.h"
#include "abi/submit.h"

namespace gpublas::abi {
namespace {

// The commonest small call needs no column-major form to be forwarded: any product of its sizes weighs the same.
template <class T>
void dry_run_gemm(Caller& caller, char transa, char transb, Index m, Index n, Index k, T alpha, Index lda, Index ldb,
                  Index ldc) {
  const auto is_usual = [](char trans) { return trans == 'N' || trans == 'T' || trans == 'C'; };
  if (!is_usual(transa) || !is_usual(transb) || m < 1 || n < 1 || k < 1 || alpha == T(0) || !caller.passed()) return;
  const bool a_is_plain = transa == 'N', b_is_plain = transb == 'N';
  if (caller.row_major() ? lda < (a_is_plain ? k : m) || ldb < (b_is_plain ? n : k) || ldc < n
                         : lda < (a_is_plain ? m : k) || ldb < (b_is_plain ? k : n) || ldc < m)
    return;
  Call call{.routine = Routine::gemm,
            .precision = kPrecisionOf<T>,
            .a = Matrix::of<T>(nullptr, m, k, 1),
            .c = Matrix::of<T>(nullptr, m, n, 1)};
  caller.dispatch(call);
}

template <class T>
void gemm(Caller caller, char transa, char transb, Index m, Index n, Index k, In alpha, In a, Index lda, In b,
          Index ldb, In beta, Out c, Index ldc) {
  if (caller.is_dry_run()) return dry_run_gemm(caller, transa, transb, m, n, k, load<T>(alpha), lda, ldb, ldc);
  Call call = decode_gemm<T>(caller, kGemmPositions, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (caller.passed()) submit<T>(caller, call);
}

template <class T>
void gemmtr(Caller caller, char uplo, char transa, char transb, Index n, Index k, In alpha, In a, Index lda, In b,
            Index ldb, In beta, Out c, Index ldc) {
  Call call = decode_gemm<T>(caller, {.transa = 2, .m = 4, .n = 4}, transa, transb, n, n, k, alpha, a, lda, b, ldb,
                             beta, c, ldc);
  call.routine = Routine::gemmtr;
  call.uplo = caller.uplo(uplo);
  if (caller.either(1, uplo, 'U', 'L').passed()) submit<T>(caller, call);
}

template <class T, Routine R = Routine::symm>
void symm(Caller caller, char side, char uplo, Index m, Index n, In alpha, In a, Index lda, In b, Index ldb, In beta,
          Out c, Index ldc) {
  const Index order = side == 'L' ? m : n;
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .uplo = caller.uplo(uplo),
            .side = caller.side(side),
            .alpha = Scalar(load<T>(alpha)),
            .beta = Scalar(load<T>(beta)),
            .a = caller.matrix<T>(a, order, order, lda),
            .b = caller.matrix<T>(b, m, n, ldb),
            .c = caller.matrix<T>(c, m, n, ldc)};
  caller.either(1, side, 'L', 'R').either(2, uplo, 'U', 'L').size(3, m).size(4, n);
  if (caller.leading(7, call.a).leading(9, call.b).leading(12, call.c).passed()) submit<T>(caller, call);
}

template <class T, Routine R = Routine::syr2k>
void syr2k(Caller caller, char uplo, char trans, Index n, Index k, In alpha, In a, Index lda, In b, Index ldb, In beta,
           Out c, Index ldc) {
  constexpr bool kHermitian = R == Routine::herk || R == Routine::her2k;
  constexpr bool kHasB = R == Routine::syr2k || R == Routine::her2k;
  const Op op = op_of<T>(trans);
  const bool turned = transposes(op) != caller.row_major();
  const T factor = R == Routine::herk ? T(load<Real<T>>(alpha)) : load<T>(alpha);
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .op_a = make_op(turned, turned && kHermitian),
            .uplo = caller.uplo(uplo),
            .alpha = Scalar(conjugate_if(R == Routine::her2k && caller.row_major(), factor)),
            .beta = Scalar(kHermitian ? T(load<Real<T>>(beta)) : load<T>(beta)),
            .a = caller.matrix<T>(a, n, k, lda, op),
            .b = caller.matrix<T>(b, n, k, ldb, op),
            .c = caller.matrix<T>(c, n, n, ldc)};
  // Netlib's CBLAS takes either kind of transpose for the right one in row-major calls. OpenBLAS's does not.
  const bool lenient = !kComplex<T> || (caller.row_major() && !caller.is_dry_run());
  caller.either(1, uplo, 'U', 'L')
      .require(2, trans == 'N' || trans == (kHermitian ? 'C' : 'T') || (lenient && transposes(op)));
  if (caller.size(3, n).size(4, k).leading(7, call.a).leading(9, call.b).leading(kHasB ? 12 : 10, call.c).passed())
    submit<T>(caller, call);
}

template <class T, Routine R = Routine::syrk>
void syrk(Caller caller, char uplo, char trans, Index n, Index k, In alpha, In a, Index lda, In beta, Out c,
          Index ldc) {
  syr2k<T, R>(caller, uplo, trans, n, k, alpha, a, lda, a, lda, beta, c, ldc);
}

template <class T, Routine R = Routine::trmm>
void trmm(Caller caller, char side, char uplo, char trans, char diag, Index m, Index n, In alpha, In a, Index lda,
          Out b, Index ldb) {
  const Index order = side == 'L' ? m : n;
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .op_a = op_of<T>(trans),
            .uplo = caller.uplo(uplo),
            .side = caller.side(side),
            .diag = diag_of(diag),
            .alpha = Scalar(load<T>(alpha)),
            .a = caller.matrix<T>(a, order, order, lda),
            .c = caller.matrix<T>(b, m, n, ldb)};
  caller.either(1, side, 'L', 'R').either(2, uplo, 'U', 'L').trans(3, trans).either(4, diag, 'U', 'N');
  if (caller.size(5, m).size(6, n).leading(9, call.a).leading(11, call.c).passed()) submit<T>(caller, call);
}

template <class T>
void omatcopy(Caller caller, char trans, Index rows, Index cols, In alpha, In a, Index lda, Out b, Index ldb) {
  const Op op = op_of<T>(trans);
  Call call{.routine = Routine::omatcopy,
            .precision = kPrecisionOf<T>,
            .op_a = op,
            .alpha = Scalar(load<T>(alpha)),
            .a = caller.matrix<T>(a, rows, cols, lda),
            .c = caller.matrix<T>(b, rows, cols, ldb, op)};
  if (caller.trans(1, trans).size(2, rows).size(3, cols).leading(6, call.a).leading(8, call.c).passed())
    submit<T>(caller, call);
}

}  // namespace
}  // namespace gpublas::abi

using namespace gpublas::abi;
using gpublas::Naming;
using gpublas::Routine;

#include "routines/level3_entries.inc"
