/* What OpenBLAS's cblas.h has beyond the routines of gpublas, so that source written for it compiles.
   cblas.h includes this. */
#ifndef GPUBLAS_CBLAS_OPENBLAS_H
#define GPUBLAS_CBLAS_OPENBLAS_H

#include <stdint.h>
#include <stdio.h>

#include "cblas.h"
#include "gpublas.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifndef OPENBLAS_CONST
#define OPENBLAS_CONST const
#endif
#define OPENBLAS_SEQUENTIAL 0
#define OPENBLAS_THREAD 1
#define OPENBLAS_OPENMP 2

/* A program may have included OpenBLAS's own definitions first. */
#ifndef OPENBLAS_CONFIG_H
typedef int blasint;
#ifdef _WIN64
typedef long long BLASLONG;
typedef unsigned long long BLASULONG;
#else
typedef long BLASLONG;
typedef unsigned long BLASULONG;
#endif
typedef uint16_t bfloat16;
typedef gpublas_complex_float openblas_complex_float;
typedef gpublas_complex_double openblas_complex_double;
#ifdef __GNUC__
#define openblas_complex_float_real(z) (__real__(z))
#define openblas_complex_float_imag(z) (__imag__(z))
#define openblas_make_complex_float(re, im) (__extension__(openblas_complex_float)((re) + (im)*1.0fi))
#define openblas_make_complex_double(re, im) (__extension__(openblas_complex_double)((re) + (im)*1.0i))
#else
#define openblas_complex_float_real(z) ((z).real)
#define openblas_complex_float_imag(z) ((z).imag)
#define openblas_make_complex_float(re, im) \
  { (re), (im) }
#define openblas_make_complex_double openblas_make_complex_float
#endif
#define openblas_complex_double_real openblas_complex_float_real
#define openblas_complex_double_imag openblas_complex_float_imag
#endif

/* Macros, since symbols of these names would hide OpenBLAS's own from the tools that look for it. */
#define openblas_set_num_threads gpublas_set_num_threads
#define goto_set_num_threads gpublas_set_num_threads
#define openblas_get_num_threads gpublas_get_num_threads

/* gpublas does not define the rest. A program that calls them links with -lgpublas -lopenblas. */

int openblas_get_num_procs(void);
int openblas_get_parallel(void);
char* openblas_get_config(void);
char* openblas_get_corename(void);
int openblas_set_num_threads_local(int count);
typedef void (*openblas_dojob_callback)(int thread, void* job, int data);
typedef void (*openblas_threads_callback)(int wait, openblas_dojob_callback run, int count, size_t size, void* jobs,
                                          int data);
void openblas_set_threads_callback_function(openblas_threads_callback callback);
#ifdef CPU_SETSIZE
int openblas_setaffinity(int thread, size_t size, cpu_set_t* cpus);
int openblas_getaffinity(int thread, size_t size, cpu_set_t* cpus);
#endif

float cblas_ssum(int n, const float* x, int incx);
double cblas_dsum(int n, const double* x, int incx);
float cblas_scsum(int n, const void* x, int incx);
double cblas_dzsum(int n, const void* x, int incx);

#define GPUBLAS_DECLARE(letter, real_letter, Real, Scalar, Element)                                                    \
  CBLAS_INDEX cblas_i##letter##max(int n, const Element* x, int incx);                                                 \
  CBLAS_INDEX cblas_i##letter##min(int n, const Element* x, int incx);                                                 \
  Real cblas_##real_letter##amax(int n, const Element* x, int incx);                                                   \
  Real cblas_##real_letter##amin(int n, const Element* x, int incx);                                                   \
  void cblas_##letter##imatcopy(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int rows, int cols, Scalar alpha, Real* a, \
                                int lda, int ldb);                                                                     \
  void cblas_##letter##geadd(CBLAS_LAYOUT layout, int rows, int cols, Scalar alpha, const Real* a, int lda,            \
                             Scalar beta, Real* c, int ldc);
GPUBLAS_DECLARE(s, s, float, float, float)
GPUBLAS_DECLARE(d, d, double, double, double)
GPUBLAS_DECLARE(c, sc, float, const float*, void)
GPUBLAS_DECLARE(z, dz, double, const double*, void)
#undef GPUBLAS_DECLARE

void cblas_caxpyc(int n, const void* alpha, const void* x, int incx, void* y, int incy);
void cblas_zaxpyc(int n, const void* alpha, const void* x, int incx, void* y, int incy);

void cblas_sbstobf16(int n, const float* from, int incfrom, bfloat16* to, int incto);
void cblas_sbdtobf16(int n, const double* from, int incfrom, bfloat16* to, int incto);
void cblas_sbf16tos(int n, const bfloat16* from, int incfrom, float* to, int incto);
void cblas_dbf16tod(int n, const bfloat16* from, int incfrom, double* to, int incto);
float cblas_sbdot(int n, const bfloat16* x, int incx, const bfloat16* y, int incy);
void cblas_sbgemv(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE trans, int m, int n, float alpha, const bfloat16* a, int lda,
                  const bfloat16* x, int incx, float beta, float* y, int incy);
void cblas_sbgemm(CBLAS_LAYOUT layout, CBLAS_TRANSPOSE transa, CBLAS_TRANSPOSE transb, int m, int n, int k, float alpha,
                  const bfloat16* a, int lda, const bfloat16* b, int ldb, float beta, float* c, int ldc);
void cblas_sbgemm_batch(CBLAS_LAYOUT layout, const CBLAS_TRANSPOSE* transa, const CBLAS_TRANSPOSE* transb, const int* m,
                        const int* n, const int* k, const float* alpha, const bfloat16** a, const int* lda,
                        const bfloat16** b, const int* ldb, const float* beta, float** c, const int* ldc,
                        int group_count, const int* group_size);

#ifdef __cplusplus
}
#endif

#endif
