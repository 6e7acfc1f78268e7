/* The Fortran BLAS routines that gpublas provides, declared for C callers. Hidden string lengths may be left out. */
#ifndef GPUBLAS_F77BLAS_H
#define GPUBLAS_F77BLAS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Level 1 */
float sdot_(const int* n, const float* x, const int* incx, const float* y, const int* incy);
void saxpy_(const int* n, const float* alpha, const float* x, const int* incx, float* y, const int* incy);
float snrm2_(const int* n, const float* x, const int* incx);
int isamax_(const int* n, const float* x, const int* incx);

/* Level 3 */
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

/* Receives the position, from 1, of a bad argument. `routine` is padded with blanks and need not end in a NUL.
   A program may define its own. */
void xerbla_(const char* routine, const int* position, size_t routine_length);

#ifdef __cplusplus
}
#endif

#endif
