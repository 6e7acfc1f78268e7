// LAPACK has a Fortran form only. Arguments are not decoded on the way in, since an array of pivots looks like a size.
#include "host/lapack.h"
#include "abi/entry.h"

namespace gpublas::abi {
namespace {

using Size = const Integer*;

template <class T>
Matrix array_of(In data, Index length) {
  return Matrix::of(static_cast<const T*>(data), 1, length, 1);
}

bool is_query(const Workspace& work) {
  return work.numbers.cols == -1 || work.reals.cols == -1 || work.integers.cols == -1;
}

// Queries and empty problems are the host's to answer, and are not counted as calls.
void submit_lapack(Caller& caller, Call& call, Workspace work, Integer* info) {
  const bool only_solves = call.routine < Routine::getrf;
  const bool has_arithmetic =
      call.a.rows > 0 && call.a.cols > 0 && (!only_solves || call.c.cols > 0) && !is_query(work);
  if (caller.rehearses()) {
    if (caller.passed() && has_arithmetic) caller.dispatch(call);
    return;
  }
  *info = -caller.first_bad();
  if (!caller.passed()) return;
  int result = 0;
  work.info = &result;
  call.work = &work;
  route::Replay* replay = caller.bind(call);
  if (has_arithmetic && (replay != nullptr || host::has_lapack(call))) {
    route::dispatch(call, replay);
  } else {
    route::run_on_cpu(call, replay);
  }
  if (caller.was_replayed()) return;
  *info = result;
  if (!has_arithmetic || result != 0 || work.numbers.data == nullptr) return;
  // LAPACK leaves the best lengths in the workspaces, which the GPU cannot know.
  work.numbers.cols = -1;
  host::run_lapack(call);
}

template <class T, Routine R>
Call on_matrix(const Caller& caller, Size m, Size n, In a, Size lda) {
  return {.routine = R, .precision = kPrecisionOf<T>, .a = caller.matrix<T>(a, *m, *n, *lda)};
}

template <class T, Routine R>
Call on_triangle(Caller& caller, int position, const char* uplo, Size n, In a, Size lda) {
  Call call = on_matrix<T, R>(caller, n, n, a, lda);
  call.uplo = caller.uplo(decode(uplo));
  caller.either(position, decode(uplo), 'U', 'L').size(position + 1, *n);
  return call;
}

template <class T>
void getrf(Caller caller, Size m, Size n, Out a, Size lda, Integer* ipiv, Integer* info) {
  Call call = on_matrix<T, Routine::getrf>(caller, m, n, a, lda);
  call.b = array_of<Integer>(ipiv, std::min(*m, *n));
  submit_lapack(caller.size(1, *m).size(2, *n).lapack_leading(4, call.a), call, {}, info);
}

template <class T, Routine R = Routine::getrs>
void getrs(Caller caller, const char* trans, Size n, Size nrhs, In a, Size lda, const Integer* ipiv, Out b, Size ldb,
           Integer* info) {
  constexpr int kShift = R == Routine::gesv ? 1 : 0;
  Call call = on_matrix<T, R>(caller, n, n, a, lda);
  call.op_a = op_of<T>(decode(trans));
  call.b = array_of<Integer>(ipiv, *n);
  call.c = caller.matrix<T>(b, *n, *nrhs, *ldb);
  caller.trans(1, decode(trans)).require(1, decode(trans) != 'R').size(2 - kShift, *n).size(3 - kShift, *nrhs);
  submit_lapack(caller.lapack_leading(5 - kShift, call.a).lapack_leading(8 - kShift, call.c), call, {}, info);
}

template <class T>
void gesv(Caller caller, Size n, Size nrhs, Out a, Size lda, Integer* ipiv, Out b, Size ldb, Integer* info) {
  getrs<T, Routine::gesv>(caller, "N", n, nrhs, a, lda, ipiv, b, ldb, info);
}

template <class T>
void potrf(Caller caller, const char* uplo, Size n, Out a, Size lda, Integer* info) {
  Call call = on_triangle<T, Routine::potrf>(caller, 1, uplo, n, a, lda);
  submit_lapack(caller.lapack_leading(4, call.a), call, {}, info);
}

template <class T, Routine R = Routine::potrs>
void potrs(Caller caller, const char* uplo, Size n, Size nrhs, In a, Size lda, Out b, Size ldb, Integer* info) {
  Call call = on_triangle<T, R>(caller, 1, uplo, n, a, lda);
  call.c = caller.matrix<T>(b, *n, *nrhs, *ldb);
  submit_lapack(caller.size(3, *nrhs).lapack_leading(5, call.a).lapack_leading(7, call.c), call, {}, info);
}

template <class T>
void posv(Caller caller, const char* uplo, Size n, Size nrhs, Out a, Size lda, Out b, Size ldb, Integer* info) {
  potrs<T, Routine::posv>(caller, uplo, n, nrhs, a, lda, b, ldb, info);
}

template <class T>
void geqrf(Caller caller, Size m, Size n, Out a, Size lda, Out tau, Out work, Size lwork, Integer* info) {
  Call call = on_matrix<T, Routine::geqrf>(caller, m, n, a, lda);
  call.b = array_of<T>(tau, std::min(*m, *n));
  caller.size(1, *m).size(2, *n).lapack_leading(4, call.a).require(
      7, *lwork == -1 || (*lwork > 0 && (*lwork >= *n || *m == 0)));
  submit_lapack(caller, call, {array_of<T>(work, *lwork)}, info);
}

template <class T>
void orgqr(Caller caller, Size m, Size n, Size k, Out a, Size lda, In tau, Out work, Size lwork, Integer* info) {
  Call call = on_matrix<T, Routine::orgqr>(caller, m, n, a, lda);
  call.uplo = Uplo::lower;
  call.b = array_of<T>(tau, *k);
  caller.size(1, *m).size(2, *n).require(2, *n <= *m).require(3, *k >= 0 && *k <= *n).lapack_leading(5, call.a);
  caller.require(8, *lwork == -1 || *lwork >= std::max<Integer>(1, *n));
  submit_lapack(caller, call, {array_of<T>(work, *lwork)}, info);
}

template <class T>
void heevd(Caller caller, const char* jobz, const char* uplo, Size n, Out a, Size lda, Out w, Out work, Size lwork,
           Out rwork, Size lrwork, Integer* iwork, Size liwork, Integer* info) {
  const bool vectors = decode(jobz) == 'V';
  Call call = on_triangle<T, Routine::syevd>(caller, 2, uplo, n, a, lda);
  if (!vectors) call.routine = Routine::syevd_values;
  call.b = array_of<Real<T>>(w, *n);
  const Workspace given{array_of<T>(work, *lwork), array_of<Real<T>>(rwork, *lrwork),
                        array_of<Integer>(iwork, *liwork)};
  // The least length is a polynomial in n.
  const auto check = [&, order = static_cast<double>(*n)](int position, Size length, std::array<double, 3> terms) {
    const double least = *n <= 1 ? 1 : terms[0] + order * (terms[1] + order * terms[2]);
    caller.require(position, is_query(given) || static_cast<double>(*length) >= least);
  };
  using Terms = std::array<double, 3>;
  if constexpr (kComplex<T>) {
    check(8, lwork, vectors ? Terms{0, 2, 1} : Terms{1, 1, 0});
    check(10, lrwork, vectors ? Terms{1, 5, 2} : Terms{0, 1, 0});
  } else {
    check(8, lwork, vectors ? Terms{1, 6, 2} : Terms{1, 2, 0});
  }
  check(kComplex<T> ? 12 : 10, liwork, vectors ? Terms{3, 5, 0} : Terms{1, 0, 0});
  submit_lapack(caller.either(1, decode(jobz), 'V', 'N').lapack_leading(5, call.a), call, given, info);
}

template <class T>
void syevd(Caller caller, const char* jobz, const char* uplo, Size n, Out a, Size lda, Out w, Out work, Size lwork,
           Integer* iwork, Size liwork, Integer* info) {
  const Integer none = 0;
  heevd<T>(caller, jobz, uplo, n, a, lda, w, work, lwork, nullptr, &none, iwork, liwork, info);
}

}  // namespace
}  // namespace gpublas::abi

#define GPUBLAS_LAPACK(name, implementation, count)                                          \
  GPUBLAS_FORWARDING(GPUBLAS_FORTRAN_NAME(name), void, (GPUBLAS_PARAMETERS(name##_, count)), \
                     (GPUBLAS_UNDECODED(count)), Caller::fortran(kNaming, #name),            \
                     implementation(caller, GPUBLAS_UNDECODED(count)))

using namespace gpublas::abi;

GPUBLAS_LAPACK(sgetrf, getrf<float>, 6)
GPUBLAS_LAPACK(dgetrf, getrf<double>, 6)
GPUBLAS_LAPACK(cgetrf, getrf<Complex>, 6)
GPUBLAS_LAPACK(zgetrf, getrf<DoubleComplex>, 6)

GPUBLAS_LAPACK(sgetrs, getrs<float>, 9)
GPUBLAS_LAPACK(dgetrs, getrs<double>, 9)
GPUBLAS_LAPACK(cgetrs, getrs<Complex>, 9)
GPUBLAS_LAPACK(zgetrs, getrs<DoubleComplex>, 9)

GPUBLAS_LAPACK(sgesv, gesv<float>, 8)
GPUBLAS_LAPACK(dgesv, gesv<double>, 8)
GPUBLAS_LAPACK(cgesv, gesv<Complex>, 8)
GPUBLAS_LAPACK(zgesv, gesv<DoubleComplex>, 8)

GPUBLAS_LAPACK(spotrf, potrf<float>, 5)
GPUBLAS_LAPACK(dpotrf, potrf<double>, 5)
GPUBLAS_LAPACK(cpotrf, potrf<Complex>, 5)
GPUBLAS_LAPACK(zpotrf, potrf<DoubleComplex>, 5)

GPUBLAS_LAPACK(spotrs, potrs<float>, 8)
GPUBLAS_LAPACK(dpotrs, potrs<double>, 8)
GPUBLAS_LAPACK(cpotrs, potrs<Complex>, 8)
GPUBLAS_LAPACK(zpotrs, potrs<DoubleComplex>, 8)

GPUBLAS_LAPACK(sposv, posv<float>, 8)
GPUBLAS_LAPACK(dposv, posv<double>, 8)
GPUBLAS_LAPACK(cposv, posv<Complex>, 8)
GPUBLAS_LAPACK(zposv, posv<DoubleComplex>, 8)

GPUBLAS_LAPACK(sgeqrf, geqrf<float>, 8)
GPUBLAS_LAPACK(dgeqrf, geqrf<double>, 8)
GPUBLAS_LAPACK(cgeqrf, geqrf<Complex>, 8)
GPUBLAS_LAPACK(zgeqrf, geqrf<DoubleComplex>, 8)

GPUBLAS_LAPACK(sorgqr, orgqr<float>, 9)
GPUBLAS_LAPACK(dorgqr, orgqr<double>, 9)
GPUBLAS_LAPACK(cungqr, orgqr<Complex>, 9)
GPUBLAS_LAPACK(zungqr, orgqr<DoubleComplex>, 9)

GPUBLAS_LAPACK(ssyevd, syevd<float>, 11)
GPUBLAS_LAPACK(dsyevd, syevd<double>, 11)
GPUBLAS_LAPACK(cheevd, heevd<Complex>, 13)
GPUBLAS_LAPACK(zheevd, heevd<DoubleComplex>, 13)
