/* The Fortran BLAS, with common extensions, declared for C callers. Hidden string lengths may be left out. */
#ifndef GPUBLAS_F77BLAS_H
#define GPUBLAS_F77BLAS_H

#include <stddef.h>

#include "gpublas_complex.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Level 1 */

/* y = alpha x + y */
void saxpy_(const int* n, const float* alpha, const float* x, const int* incx, float* y, const int* incy);
void daxpy_(const int* n, const double* alpha, const double* x, const int* incx, double* y, const int* incy);
void caxpy_(const int* n, const void* alpha, const void* x, const int* incx, void* y, const int* incy);
void zaxpy_(const int* n, const void* alpha, const void* x, const int* incx, void* y, const int* incy);

/* y = alpha x + beta y */
void saxpby_(const int* n, const float* alpha, const float* x, const int* incx, const float* beta, float* y,
             const int* incy);
void daxpby_(const int* n, const double* alpha, const double* x, const int* incx, const double* beta, double* y,
             const int* incy);
void caxpby_(const int* n, const void* alpha, const void* x, const int* incx, const void* beta, void* y,
             const int* incy);
void zaxpby_(const int* n, const void* alpha, const void* x, const int* incx, const void* beta, void* y,
             const int* incy);

/* x = alpha x */
void sscal_(const int* n, const float* alpha, float* x, const int* incx);
void dscal_(const int* n, const double* alpha, double* x, const int* incx);
void cscal_(const int* n, const void* alpha, void* x, const int* incx);
void zscal_(const int* n, const void* alpha, void* x, const int* incx);
void csscal_(const int* n, const float* alpha, void* x, const int* incx);
void zdscal_(const int* n, const double* alpha, void* x, const int* incx);

/* y = x */
void scopy_(const int* n, const float* x, const int* incx, float* y, const int* incy);
void dcopy_(const int* n, const double* x, const int* incx, double* y, const int* incy);
void ccopy_(const int* n, const void* x, const int* incx, void* y, const int* incy);
void zcopy_(const int* n, const void* x, const int* incx, void* y, const int* incy);

/* x, y = y, x */
void sswap_(const int* n, float* x, const int* incx, float* y, const int* incy);
void dswap_(const int* n, double* x, const int* incx, double* y, const int* incy);
void cswap_(const int* n, void* x, const int* incx, void* y, const int* incy);
void zswap_(const int* n, void* x, const int* incx, void* y, const int* incy);

/* The sum of x[i] y[i]. dotc conjugates x; dsdot and sdsdot sum in double precision. */
float sdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy);
double ddot_(const int* n, const double* x, const int* incx, const double* y, const int* incy);
double dsdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy);
float sdsdot_(const int* n, const float* addend, const float* x, const int* incx, const float* y, const int* incy);
gpublas_complex_float cdotu_(const int* n, const void* x, const int* incx, const void* y, const int* incy);
gpublas_complex_double zdotu_(const int* n, const void* x, const int* incx, const void* y, const int* incy);
gpublas_complex_float cdotc_(const int* n, const void* x, const int* incx, const void* y, const int* incy);
gpublas_complex_double zdotc_(const int* n, const void* x, const int* incx, const void* y, const int* incy);

/* The Euclidean norm */
float snrm2_(const int* n, const float* x, const int* incx);
double dnrm2_(const int* n, const double* x, const int* incx);
float scnrm2_(const int* n, const void* x, const int* incx);
double dznrm2_(const int* n, const void* x, const int* incx);

/* The sum of |re| + |im| */
float sasum_(const int* n, const float* x, const int* incx);
double dasum_(const int* n, const double* x, const int* incx);
float scasum_(const int* n, const void* x, const int* incx);
double dzasum_(const int* n, const void* x, const int* incx);

/* The position, from 1, of the first largest or smallest |re| + |im| */
int isamax_(const int* n, const float* x, const int* incx);
int idamax_(const int* n, const double* x, const int* incx);
int icamax_(const int* n, const void* x, const int* incx);
int izamax_(const int* n, const void* x, const int* incx);
int isamin_(const int* n, const float* x, const int* incx);
int idamin_(const int* n, const double* x, const int* incx);
int icamin_(const int* n, const void* x, const int* incx);
int izamin_(const int* n, const void* x, const int* incx);

/* |re| + |im| */
float scabs1_(const void* z);
double dcabs1_(const void* z);

/* Plane rotations: applying, and constructing */
void srot_(const int* n, float* x, const int* incx, float* y, const int* incy, const float* c, const float* s);
void drot_(const int* n, double* x, const int* incx, double* y, const int* incy, const double* c, const double* s);
void csrot_(const int* n, void* x, const int* incx, void* y, const int* incy, const float* c, const float* s);
void zdrot_(const int* n, void* x, const int* incx, void* y, const int* incy, const double* c, const double* s);
void srotm_(const int* n, float* x, const int* incx, float* y, const int* incy, const float* param);
void drotm_(const int* n, double* x, const int* incx, double* y, const int* incy, const double* param);
void srotg_(float* a, float* b, float* c, float* s);
void drotg_(double* a, double* b, double* c, double* s);
void crotg_(void* a, void* b, float* c, void* s);
void zrotg_(void* a, void* b, double* c, void* s);
void srotmg_(float* d1, float* d2, float* x, const float* y, float* param);
void drotmg_(double* d1, double* d2, double* x, const double* y, double* param);

/* The functions above as subroutines, which Netlib's CBLAS calls */
void sdotsub_(const int* n, const float* x, const int* incx, const float* y, const int* incy, float* result);
void ddotsub_(const int* n, const double* x, const int* incx, const double* y, const int* incy, double* result);
void dsdotsub_(const int* n, const float* x, const int* incx, const float* y, const int* incy, double* result);
void sdsdotsub_(const int* n, const float* addend, const float* x, const int* incx, const float* y, const int* incy,
                float* result);
void cdotusub_(const int* n, const void* x, const int* incx, const void* y, const int* incy, void* result);
void zdotusub_(const int* n, const void* x, const int* incx, const void* y, const int* incy, void* result);
void cdotcsub_(const int* n, const void* x, const int* incx, const void* y, const int* incy, void* result);
void zdotcsub_(const int* n, const void* x, const int* incx, const void* y, const int* incy, void* result);
void snrm2sub_(const int* n, const float* x, const int* incx, float* result);
void dnrm2sub_(const int* n, const double* x, const int* incx, double* result);
void scnrm2sub_(const int* n, const void* x, const int* incx, float* result);
void dznrm2sub_(const int* n, const void* x, const int* incx, double* result);
void sasumsub_(const int* n, const float* x, const int* incx, float* result);
void dasumsub_(const int* n, const double* x, const int* incx, double* result);
void scasumsub_(const int* n, const void* x, const int* incx, float* result);
void dzasumsub_(const int* n, const void* x, const int* incx, double* result);
void isamaxsub_(const int* n, const float* x, const int* incx, int* result);
void idamaxsub_(const int* n, const double* x, const int* incx, int* result);
void icamaxsub_(const int* n, const void* x, const int* incx, int* result);
void izamaxsub_(const int* n, const void* x, const int* incx, int* result);
void scabs1sub_(const void* z, float* result);
void dcabs1sub_(const void* z, double* result);

/* Level 2 */

/* y = alpha op(A) x + beta y; A is general or a band */
void sgemv_(const char* trans, const int* m, const int* n, const float* alpha, const float* a, const int* lda,
            const float* x, const int* incx, const float* beta, float* y, const int* incy);
void dgemv_(const char* trans, const int* m, const int* n, const double* alpha, const double* a, const int* lda,
            const double* x, const int* incx, const double* beta, double* y, const int* incy);
void cgemv_(const char* trans, const int* m, const int* n, const void* alpha, const void* a, const int* lda,
            const void* x, const int* incx, const void* beta, void* y, const int* incy);
void zgemv_(const char* trans, const int* m, const int* n, const void* alpha, const void* a, const int* lda,
            const void* x, const int* incx, const void* beta, void* y, const int* incy);
void sgbmv_(const char* trans, const int* m, const int* n, const int* kl, const int* ku, const float* alpha,
            const float* a, const int* lda, const float* x, const int* incx, const float* beta, float* y,
            const int* incy);
void dgbmv_(const char* trans, const int* m, const int* n, const int* kl, const int* ku, const double* alpha,
            const double* a, const int* lda, const double* x, const int* incx, const double* beta, double* y,
            const int* incy);
void cgbmv_(const char* trans, const int* m, const int* n, const int* kl, const int* ku, const void* alpha,
            const void* a, const int* lda, const void* x, const int* incx, const void* beta, void* y, const int* incy);
void zgbmv_(const char* trans, const int* m, const int* n, const int* kl, const int* ku, const void* alpha,
            const void* a, const int* lda, const void* x, const int* incx, const void* beta, void* y, const int* incy);

/* y = alpha A x + beta y; A is symmetric or Hermitian, and full, a band or packed */
void ssymv_(const char* uplo, const int* n, const float* alpha, const float* a, const int* lda, const float* x,
            const int* incx, const float* beta, float* y, const int* incy);
void dsymv_(const char* uplo, const int* n, const double* alpha, const double* a, const int* lda, const double* x,
            const int* incx, const double* beta, double* y, const int* incy);
void chemv_(const char* uplo, const int* n, const void* alpha, const void* a, const int* lda, const void* x,
            const int* incx, const void* beta, void* y, const int* incy);
void zhemv_(const char* uplo, const int* n, const void* alpha, const void* a, const int* lda, const void* x,
            const int* incx, const void* beta, void* y, const int* incy);
void ssbmv_(const char* uplo, const int* n, const int* k, const float* alpha, const float* a, const int* lda,
            const float* x, const int* incx, const float* beta, float* y, const int* incy);
void dsbmv_(const char* uplo, const int* n, const int* k, const double* alpha, const double* a, const int* lda,
            const double* x, const int* incx, const double* beta, double* y, const int* incy);
void chbmv_(const char* uplo, const int* n, const int* k, const void* alpha, const void* a, const int* lda,
            const void* x, const int* incx, const void* beta, void* y, const int* incy);
void zhbmv_(const char* uplo, const int* n, const int* k, const void* alpha, const void* a, const int* lda,
            const void* x, const int* incx, const void* beta, void* y, const int* incy);
void sspmv_(const char* uplo, const int* n, const float* alpha, const float* ap, const float* x, const int* incx,
            const float* beta, float* y, const int* incy);
void dspmv_(const char* uplo, const int* n, const double* alpha, const double* ap, const double* x, const int* incx,
            const double* beta, double* y, const int* incy);
void chpmv_(const char* uplo, const int* n, const void* alpha, const void* ap, const void* x, const int* incx,
            const void* beta, void* y, const int* incy);
void zhpmv_(const char* uplo, const int* n, const void* alpha, const void* ap, const void* x, const int* incx,
            const void* beta, void* y, const int* incy);

/* x = op(A) x; A is triangular, and full, a band or packed */
void strmv_(const char* uplo, const char* trans, const char* diag, const int* n, const float* a, const int* lda,
            float* x, const int* incx);
void dtrmv_(const char* uplo, const char* trans, const char* diag, const int* n, const double* a, const int* lda,
            double* x, const int* incx);
void ctrmv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* a, const int* lda, void* x,
            const int* incx);
void ztrmv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* a, const int* lda, void* x,
            const int* incx);
void stbmv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const float* a,
            const int* lda, float* x, const int* incx);
void dtbmv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const double* a,
            const int* lda, double* x, const int* incx);
void ctbmv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const void* a,
            const int* lda, void* x, const int* incx);
void ztbmv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const void* a,
            const int* lda, void* x, const int* incx);
void stpmv_(const char* uplo, const char* trans, const char* diag, const int* n, const float* ap, float* x,
            const int* incx);
void dtpmv_(const char* uplo, const char* trans, const char* diag, const int* n, const double* ap, double* x,
            const int* incx);
void ctpmv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* ap, void* x,
            const int* incx);
void ztpmv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* ap, void* x,
            const int* incx);

/* x = inverse(op(A)) x, for the same */
void strsv_(const char* uplo, const char* trans, const char* diag, const int* n, const float* a, const int* lda,
            float* x, const int* incx);
void dtrsv_(const char* uplo, const char* trans, const char* diag, const int* n, const double* a, const int* lda,
            double* x, const int* incx);
void ctrsv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* a, const int* lda, void* x,
            const int* incx);
void ztrsv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* a, const int* lda, void* x,
            const int* incx);
void stbsv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const float* a,
            const int* lda, float* x, const int* incx);
void dtbsv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const double* a,
            const int* lda, double* x, const int* incx);
void ctbsv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const void* a,
            const int* lda, void* x, const int* incx);
void ztbsv_(const char* uplo, const char* trans, const char* diag, const int* n, const int* k, const void* a,
            const int* lda, void* x, const int* incx);
void stpsv_(const char* uplo, const char* trans, const char* diag, const int* n, const float* ap, float* x,
            const int* incx);
void dtpsv_(const char* uplo, const char* trans, const char* diag, const int* n, const double* ap, double* x,
            const int* incx);
void ctpsv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* ap, void* x,
            const int* incx);
void ztpsv_(const char* uplo, const char* trans, const char* diag, const int* n, const void* ap, void* x,
            const int* incx);

/* A = alpha x y^T + A, or y^H for gerc */
void sger_(const int* m, const int* n, const float* alpha, const float* x, const int* incx, const float* y,
           const int* incy, float* a, const int* lda);
void dger_(const int* m, const int* n, const double* alpha, const double* x, const int* incx, const double* y,
           const int* incy, double* a, const int* lda);
void cgeru_(const int* m, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* a, const int* lda);
void zgeru_(const int* m, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* a, const int* lda);
void cgerc_(const int* m, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* a, const int* lda);
void zgerc_(const int* m, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* a, const int* lda);

/* A = alpha x x^H + A; A is full or packed */
void ssyr_(const char* uplo, const int* n, const float* alpha, const float* x, const int* incx, float* a,
           const int* lda);
void dsyr_(const char* uplo, const int* n, const double* alpha, const double* x, const int* incx, double* a,
           const int* lda);
void cher_(const char* uplo, const int* n, const float* alpha, const void* x, const int* incx, void* a, const int* lda);
void zher_(const char* uplo, const int* n, const double* alpha, const void* x, const int* incx, void* a,
           const int* lda);
void sspr_(const char* uplo, const int* n, const float* alpha, const float* x, const int* incx, float* ap);
void dspr_(const char* uplo, const int* n, const double* alpha, const double* x, const int* incx, double* ap);
void chpr_(const char* uplo, const int* n, const float* alpha, const void* x, const int* incx, void* ap);
void zhpr_(const char* uplo, const int* n, const double* alpha, const void* x, const int* incx, void* ap);

/* A = alpha x y^H + conj(alpha) y x^H + A, for the same */
void ssyr2_(const char* uplo, const int* n, const float* alpha, const float* x, const int* incx, const float* y,
            const int* incy, float* a, const int* lda);
void dsyr2_(const char* uplo, const int* n, const double* alpha, const double* x, const int* incx, const double* y,
            const int* incy, double* a, const int* lda);
void cher2_(const char* uplo, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* a, const int* lda);
void zher2_(const char* uplo, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* a, const int* lda);
void sspr2_(const char* uplo, const int* n, const float* alpha, const float* x, const int* incx, const float* y,
            const int* incy, float* ap);
void dspr2_(const char* uplo, const int* n, const double* alpha, const double* x, const int* incx, const double* y,
            const int* incy, double* ap);
void chpr2_(const char* uplo, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* ap);
void zhpr2_(const char* uplo, const int* n, const void* alpha, const void* x, const int* incx, const void* y,
            const int* incy, void* ap);

/* Level 3 */

/* C = alpha op(A) op(B) + beta C. gemm3m is another name for gemm. */
void sgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const float* alpha,
            const float* a, const int* lda, const float* b, const int* ldb, const float* beta, float* c,
            const int* ldc);
void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
            const int* ldc);
void cgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
            const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
            const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void cgemm3m_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
              const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zgemm3m_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
              const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);

/* The same in one triangle of C, under two names */
void sgemmtr_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const float* alpha,
              const float* a, const int* lda, const float* b, const int* ldb, const float* beta, float* c,
              const int* ldc);
void dgemmtr_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const double* alpha,
              const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
              const int* ldc);
void cgemmtr_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const void* alpha,
              const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zgemmtr_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const void* alpha,
              const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void sgemmt_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const float* alpha,
             const float* a, const int* lda, const float* b, const int* ldb, const float* beta, float* c,
             const int* ldc);
void dgemmt_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const double* alpha,
             const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
             const int* ldc);
void cgemmt_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const void* alpha,
             const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zgemmt_(const char* uplo, const char* transa, const char* transb, const int* n, const int* k, const void* alpha,
             const void* a, const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);

/* C = alpha A B + beta C, or B A on the right side; A is symmetric or Hermitian */
void ssymm_(const char* side, const char* uplo, const int* m, const int* n, const float* alpha, const float* a,
            const int* lda, const float* b, const int* ldb, const float* beta, float* c, const int* ldc);
void dsymm_(const char* side, const char* uplo, const int* m, const int* n, const double* alpha, const double* a,
            const int* lda, const double* b, const int* ldb, const double* beta, double* c, const int* ldc);
void csymm_(const char* side, const char* uplo, const int* m, const int* n, const void* alpha, const void* a,
            const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zsymm_(const char* side, const char* uplo, const int* m, const int* n, const void* alpha, const void* a,
            const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void chemm_(const char* side, const char* uplo, const int* m, const int* n, const void* alpha, const void* a,
            const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zhemm_(const char* side, const char* uplo, const int* m, const int* n, const void* alpha, const void* a,
            const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);

/* C = alpha op(A) op(A)^T + beta C, or ^H for herk */
void ssyrk_(const char* uplo, const char* trans, const int* n, const int* k, const float* alpha, const float* a,
            const int* lda, const float* beta, float* c, const int* ldc);
void dsyrk_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha, const double* a,
            const int* lda, const double* beta, double* c, const int* ldc);
void csyrk_(const char* uplo, const char* trans, const int* n, const int* k, const void* alpha, const void* a,
            const int* lda, const void* beta, void* c, const int* ldc);
void zsyrk_(const char* uplo, const char* trans, const int* n, const int* k, const void* alpha, const void* a,
            const int* lda, const void* beta, void* c, const int* ldc);
void cherk_(const char* uplo, const char* trans, const int* n, const int* k, const float* alpha, const void* a,
            const int* lda, const float* beta, void* c, const int* ldc);
void zherk_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha, const void* a,
            const int* lda, const double* beta, void* c, const int* ldc);

/* C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C; for her2k ^H, and the second alpha is conjugated */
void ssyr2k_(const char* uplo, const char* trans, const int* n, const int* k, const float* alpha, const float* a,
             const int* lda, const float* b, const int* ldb, const float* beta, float* c, const int* ldc);
void dsyr2k_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha, const double* a,
             const int* lda, const double* b, const int* ldb, const double* beta, double* c, const int* ldc);
void csyr2k_(const char* uplo, const char* trans, const int* n, const int* k, const void* alpha, const void* a,
             const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void zsyr2k_(const char* uplo, const char* trans, const int* n, const int* k, const void* alpha, const void* a,
             const int* lda, const void* b, const int* ldb, const void* beta, void* c, const int* ldc);
void cher2k_(const char* uplo, const char* trans, const int* n, const int* k, const void* alpha, const void* a,
             const int* lda, const void* b, const int* ldb, const float* beta, void* c, const int* ldc);
void zher2k_(const char* uplo, const char* trans, const int* n, const int* k, const void* alpha, const void* a,
             const int* lda, const void* b, const int* ldb, const double* beta, void* c, const int* ldc);

/* B = alpha op(A) B, or B op(A) on the right side; A is triangular. trsm uses the inverse. */
void strmm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const float* alpha, const float* a, const int* lda, float* b, const int* ldb);
void dtrmm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const double* alpha, const double* a, const int* lda, double* b, const int* ldb);
void ctrmm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const void* alpha, const void* a, const int* lda, void* b, const int* ldb);
void ztrmm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const void* alpha, const void* a, const int* lda, void* b, const int* ldb);
void strsm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const float* alpha, const float* a, const int* lda, float* b, const int* ldb);
void dtrsm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const double* alpha, const double* a, const int* lda, double* b, const int* ldb);
void ctrsm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const void* alpha, const void* a, const int* lda, void* b, const int* ldb);
void ztrsm_(const char* side, const char* uplo, const char* transa, const char* diag, const int* m, const int* n,
            const void* alpha, const void* a, const int* lda, void* b, const int* ldb);

/* Copies and batches */

/* B = alpha op(A); A has `rows` and `cols`. `order` is C or R, for the layout. */
void somatcopy_(const char* order, const char* trans, const int* rows, const int* cols, const float* alpha,
                const float* a, const int* lda, float* b, const int* ldb);
void domatcopy_(const char* order, const char* trans, const int* rows, const int* cols, const double* alpha,
                const double* a, const int* lda, double* b, const int* ldb);
void comatcopy_(const char* order, const char* trans, const int* rows, const int* cols, const void* alpha,
                const void* a, const int* lda, void* b, const int* ldb);
void zomatcopy_(const char* order, const char* trans, const int* rows, const int* cols, const void* alpha,
                const void* a, const int* lda, void* b, const int* ldb);

/* Groups of products. a, b and c have an entry for each product; the other arrays have one for each group. */
void sgemm_batch_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const float* alpha,
                  const float** a, const int* lda, const float** b, const int* ldb, const float* beta, float** c,
                  const int* ldc, const int* group_count, const int* group_size);
void dgemm_batch_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const double* alpha,
                  const double** a, const int* lda, const double** b, const int* ldb, const double* beta, double** c,
                  const int* ldc, const int* group_count, const int* group_size);
void cgemm_batch_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
                  const void** a, const int* lda, const void** b, const int* ldb, const void* beta, void** c,
                  const int* ldc, const int* group_count, const int* group_size);
void zgemm_batch_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
                  const void** a, const int* lda, const void** b, const int* ldb, const void* beta, void** c,
                  const int* ldc, const int* group_count, const int* group_size);

/* Products whose operands lie a fixed number of elements apart */
void sgemm_batch_strided_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
                          const float* alpha, const float* a, const int* lda, const int* stridea, const float* b,
                          const int* ldb, const int* strideb, const float* beta, float* c, const int* ldc,
                          const int* stridec, const int* batch_size);
void dgemm_batch_strided_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
                          const double* alpha, const double* a, const int* lda, const int* stridea, const double* b,
                          const int* ldb, const int* strideb, const double* beta, double* c, const int* ldc,
                          const int* stridec, const int* batch_size);
void cgemm_batch_strided_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
                          const void* alpha, const void* a, const int* lda, const int* stridea, const void* b,
                          const int* ldb, const int* strideb, const void* beta, void* c, const int* ldc,
                          const int* stridec, const int* batch_size);
void zgemm_batch_strided_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
                          const void* alpha, const void* a, const int* lda, const int* stridea, const void* b,
                          const int* ldb, const int* strideb, const void* beta, void* c, const int* ldc,
                          const int* stridec, const int* batch_size);

/* Receives the position, from 1, of a bad argument. `routine` is padded with blanks and need not end in a NUL.
   A program may define its own. */
void xerbla_(const char* routine, const int* position, size_t routine_length);
void xerbla_array_(const char* routine, const int* routine_length, const int* position);

/* Whether two letters are the same, whatever their case. */
#ifndef LAPACK_lsame
int lsame_(const char* first, const char* second);
#endif

#ifdef __cplusplus
}
#endif

/* lapacke.h declares lsame_ with more arguments. If it comes later, its form gets another name for the same symbol. */
#if !defined(LAPACK_lsame) && defined(__PRAGMA_REDEFINE_EXTNAME) && \
    (!defined(__cplusplus) || __cplusplus >= 201103L) && (defined(__cplusplus) || __STDC_VERSION__ >= 199901L)
#pragma redefine_extname gpublas_lsame_with_lengths lsame_
#define GPUBLAS_SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define lsame_(...)                                                                                                \
  GPUBLAS_SEVENTH(__VA_ARGS__, gpublas_lsame_with_lengths, gpublas_lsame_with_lengths, gpublas_lsame_with_lengths, \
                  gpublas_lsame_with_lengths, lsame_, ~)                                                           \
  (__VA_ARGS__)
#endif

#endif
