/* What preloading adds to a small call. It times calls that are bound as any program's are against calls straight to
   the same library, in turns. usage: gpublas run -- small_calls */
#define _GNU_SOURCE
#include <cblas.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef const void* In;
double ddot_(In n, In x, In incx, In y, In incy);
void dgemm_(In transa, In transb, In m, In n, In k, In alpha, In a, In lda, In b, In ldb, In beta, void* c, In ldc);
void dpotrf_(In uplo, In n, void* a, In lda, int* info, size_t length);

enum { kCalls = 2000, kRounds = 501 };

static double nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static int by_value(const void* first, const void* second) {
  const double x = *(const double*)first, y = *(const double*)second;
  return (x > y) - (x < y);
}

static double median(double* values) {
  qsort(values, kRounds, sizeof *values, by_value);
  return values[kRounds / 2];
}

#define TIME(each, call)                 \
  each = nanoseconds();                  \
  for (int i = 0; i < kCalls; ++i) call; \
  each = (nanoseconds() - each) / kCalls;

#define COMPARE(name, ...)                                                \
  {                                                                       \
    __typeof__(name)* direct = NULL;                                      \
    *(void**)&direct = dlsym(library, #name);                             \
    double without[kRounds], added[kRounds];                              \
    for (int round = 0; round < kRounds; ++round) {                       \
      TIME(added[round], name(__VA_ARGS__))                               \
      TIME(without[round], direct(__VA_ARGS__))                           \
      added[round] -= without[round];                                     \
    }                                                                     \
    printf("%-12s %8.1f %8.1f\n", #name, median(without), median(added)); \
  }

int main(int argc, char** argv) {
  void* library = dlopen(argc == 2 ? argv[1] : "libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD);
  if (library == NULL) {
    fputs("name the BLAS that this program is bound to\n", stderr);
    return 2;
  }
  static double identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1}, zeros[256], out[256];
  const int one = 1, four = 4;
  const double unit = 1;
  int info = 0;
  printf("%-12s %8s %8s\n", "median ns", "direct", "added");
  COMPARE(ddot_, &four, zeros, &one, zeros, &one)
  COMPARE(cblas_ddot, 4, zeros, 1, zeros, 1)
  COMPARE(cblas_daxpy, 4, 2, zeros, 1, out, 1)
  COMPARE(cblas_dgemv, CblasRowMajor, CblasNoTrans, 16, 16, 1, zeros, 16, zeros, 1, 1, out, 1)
  COMPARE(dgemm_, "N", "N", &four, &four, &four, &unit, zeros, &four, zeros, &four, &unit, out, &four)
  COMPARE(cblas_dgemm, CblasRowMajor, CblasNoTrans, CblasTrans, 4, 4, 4, 1, zeros, 4, zeros, 4, 1, out, 4)
  COMPARE(cblas_dtrsm, CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, 4, 4, 1, identity, 4, out, 4)
  COMPARE(dpotrf_, "L", &four, identity, &four, &info, 1)
  return info != 0 || out[0] != 0 || identity[5] != 1;
}
