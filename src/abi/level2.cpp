// Each family of routines is written for the band form. The full and packed forms lack some of its arguments, and so
// number the later ones differently.
#include "abi/caller.h"
#include "abi/entry.h"
#include "abi/submit.h"

namespace gpublas::abi {
namespace {

// Checks the band widths, of which there are `widths` from `position` on, and the leading dimension, which follows
// `between` other arguments. Returns the position of the argument after the matrix.
inline int check_storage(Caller& caller, const Call& call, int position, int widths, int between) {
  if (storage(call.routine) == Storage::packed) return position + between;
  if (storage(call.routine) == Storage::full) {
    caller.leading(position + between, call.a);
    return position + between + 1;
  }
  const Index diagonals = call.below + (widths == 2 ? call.above : 0) + 1;
  caller.require(position, call.below >= 0)
      .require(position + widths - 1, call.above >= 0)
      .require(position + widths + between, call.a.ld >= diagonals);
  return position + widths + between + 1;
}

template <class T>
Op matrix_op(const Caller& caller, char trans) {
  return caller.row_major() ? transposed(op_of<T>(trans)) : op_of<T>(trans);
}

// The transpose of a Hermitian matrix is its conjugate.
template <class T>
Op hermitian_op(const Caller& caller) {
  return make_op(false, kComplex<T> && caller.row_major());
}

template <class T, Routine R = Routine::gbmv>
void gbmv(Caller caller, char trans, Index m, Index n, Index kl, Index ku, In alpha, In a, Index lda, In x, Index incx,
          In beta, Out y, Index incy) {
  const bool turned = transposes(op_of<T>(trans));
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .op_a = matrix_op<T>(caller, trans),
            .below = kl,
            .above = ku,
            .alpha = Scalar(load<T>(alpha)),
            .beta = Scalar(load<T>(beta)),
            .a = caller.matrix<T>(a, m, n, lda),
            .b = vector_of<T>(x, turned ? m : n, incx),
            .c = vector_of<T>(y, turned ? n : m, incy)};
  const int x_position = check_storage(caller.trans(1, trans).size(2, m).size(3, n), call, 4, 2, 2);
  if (!caller.increment(x_position + 1, call.b).increment(x_position + 4, call.c).passed()) return;
  if (caller.row_major()) std::swap(call.below, call.above);
  // Unlike gemm, this leaves y unscaled when there are no terms.
  if (call.b.cols > 0) submit<T>(caller, call);
}

template <class T>
void gemv(Caller caller, char trans, Index m, Index n, In alpha, In a, Index lda, In x, Index incx, In beta, Out y,
          Index incy) {
  gbmv<T, Routine::gemv>(caller, trans, m, n, 0, 0, alpha, a, lda, x, incx, beta, y, incy);
}

template <class T, Routine R = Routine::sbmv>
void sbmv(Caller caller, char uplo, Index n, Index k, In alpha, In a, Index lda, In x, Index incx, In beta, Out y,
          Index incy) {
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .op_a = hermitian_op<T>(caller),
            .uplo = caller.uplo(uplo),
            .below = k,
            .above = k,
            .alpha = Scalar(load<T>(alpha)),
            .beta = Scalar(load<T>(beta)),
            .a = caller.matrix<T>(a, n, n, lda),
            .b = vector_of<T>(x, n, incx),
            .c = vector_of<T>(y, n, incy)};
  const int x_position = check_storage(caller.either(1, uplo, 'U', 'L').size(2, n), call, 3, 1, 2);
  if (caller.increment(x_position + 1, call.b).increment(x_position + 4, call.c).passed()) submit<T>(caller, call);
}

template <class T>
void symv(Caller caller, char uplo, Index n, In alpha, In a, Index lda, In x, Index incx, In beta, Out y, Index incy) {
  sbmv<T, Routine::symv>(caller, uplo, n, 0, alpha, a, lda, x, incx, beta, y, incy);
}

template <class T>
void spmv(Caller caller, char uplo, Index n, In alpha, In ap, In x, Index incx, In beta, Out y, Index incy) {
  sbmv<T, Routine::spmv>(caller, uplo, n, 0, alpha, ap, n, x, incx, beta, y, incy);
}

template <class T, Routine R = Routine::tbmv>
void tbmv(Caller caller, char uplo, char trans, char diag, Index n, Index k, In a, Index lda, Out x, Index incx) {
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .op_a = matrix_op<T>(caller, trans),
            .uplo = caller.uplo(uplo),
            .diag = diag_of(diag),
            .below = k,
            .above = k,
            .alpha = Scalar(T(1)),
            .a = caller.matrix<T>(a, n, n, lda),
            .c = vector_of<T>(x, n, incx)};
  caller.either(1, uplo, 'U', 'L').trans(2, trans).either(3, diag, 'U', 'N').size(4, n);
  if (caller.increment(check_storage(caller, call, 5, 1, 1) + 1, call.c).passed()) submit<T>(caller, call);
}

template <class T, Routine R = Routine::trmv>
void trmv(Caller caller, char uplo, char trans, char diag, Index n, In a, Index lda, Out x, Index incx) {
  tbmv<T, R>(caller, uplo, trans, diag, n, 0, a, lda, x, incx);
}

template <class T, Routine R = Routine::tpmv>
void tpmv(Caller caller, char uplo, char trans, char diag, Index n, In ap, Out x, Index incx) {
  tbmv<T, R>(caller, uplo, trans, diag, n, 0, ap, n, x, incx);
}

template <class T, Routine R = Routine::ger>
void ger(Caller caller, Index m, Index n, In alpha, In x, Index incx, In y, Index incy, Out a, Index lda) {
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .alpha = Scalar(load<T>(alpha)),
            .beta = Scalar(T(1)),
            .a = vector_of<T>(x, m, incx),
            .b = vector_of<T>(y, n, incy),
            .c = caller.matrix<T>(a, m, n, lda)};
  if (!caller.size(1, m).size(2, n).increment(5, call.a).increment(7, call.b).leading(9, call.c).passed()) return;
  if (caller.row_major()) {
    std::swap(call.a, call.b);
    call.routine = Routine::ger;
    call.op_a = make_op(false, R == Routine::gerc);
  }
  submit<T>(caller, call);
}

template <class T, Routine R = Routine::syr2>
void syr2(Caller caller, char uplo, Index n, In alpha, In x, Index incx, In y, Index incy, Out a, Index lda) {
  constexpr bool kTwoVectors = R == Routine::syr2 || R == Routine::spr2;
  Call call{.routine = R,
            .precision = kPrecisionOf<T>,
            .op_a = hermitian_op<T>(caller),
            .uplo = caller.uplo(uplo),
            .alpha = Scalar(kTwoVectors ? load<T>(alpha) : T(load<Real<T>>(alpha))),
            .beta = Scalar(T(1)),
            .a = vector_of<T>(x, n, incx),
            .b = vector_of<T>(y, n, incy),
            .c = caller.matrix<T>(a, n, n, lda)};
  if (storage(R) == Storage::full) caller.leading(kTwoVectors ? 9 : 7, call.c);
  if (!caller.either(1, uplo, 'U', 'L').size(2, n).increment(5, call.a).increment(7, call.b).passed()) return;
  if (caller.row_major()) std::swap(call.a, call.b);
  submit<T>(caller, call);
}

template <class T>
void spr2(Caller caller, char uplo, Index n, In alpha, In x, Index incx, In y, Index incy, Out ap) {
  syr2<T, Routine::spr2>(caller, uplo, n, alpha, x, incx, y, incy, ap, n);
}

template <class T>
void syr(Caller caller, char uplo, Index n, In alpha, In x, Index incx, Out a, Index lda) {
  syr2<T, Routine::syr>(caller, uplo, n, alpha, x, incx, x, incx, a, lda);
}

template <class T>
void spr(Caller caller, char uplo, Index n, In alpha, In x, Index incx, Out ap) {
  syr2<T, Routine::spr>(caller, uplo, n, alpha, x, incx, x, incx, ap, n);
}

}  // namespace
}  // namespace gpublas::abi

using namespace gpublas::abi;
using gpublas::Naming;
using gpublas::Routine;

#include "routines/level2_entries.inc"
