/* Solves a dense, symmetric, positive definite system by conjugate gradients. Nearly all the work is one product with
   the same matrix in each iteration, so the program promises gpublas that the matrix will not change.
   usage: conjugate_gradients [ORDER] */
#define _POSIX_C_SOURCE 200809L
#include <cblas.h>
#include <gpublas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kMostIterations = 1000 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* `x` begins as zero and `residual` as the right-hand side. Returns the number of iterations. */
static int solve(int n, const double* a, double* x, double* residual, double* direction, double* image) {
  double squares = cblas_ddot(n, residual, 1, residual, 1);
  const double enough = 1e-24 * squares;
  int iterations = 0;
  cblas_dcopy(n, residual, 1, direction, 1);
  for (; squares > enough && iterations < kMostIterations; ++iterations) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, n, 1, a, n, direction, 1, 0, image, 1);
    const double step = squares / cblas_ddot(n, direction, 1, image, 1);
    cblas_daxpy(n, step, direction, 1, x, 1);
    cblas_daxpy(n, -step, image, 1, residual, 1);
    const double previous = squares;
    squares = cblas_ddot(n, residual, 1, residual, 1);
    cblas_daxpby(n, 1, residual, 1, squares / previous, direction, 1);
  }
  return iterations;
}

int main(int argc, char** argv) {
  char* end = "";
  const long order = argc > 1 ? strtol(argv[1], &end, 10) : 16384;
  if (*end != '\0' || order < 1 || order > 1000000) {
    fprintf(stderr, "usage: %s [ORDER], from 1 to 1000000\n", argv[0]);
    return 2;
  }
  const size_t n = (size_t)order;
  double* a = calloc(n * n + 4 * n, sizeof(double));
  if (a == NULL) {
    perror("the matrix");
    return 1;
  }
  double* x = a + n * n;
  double* b = x + n;
  /* The solution is 1, 2, 3, 1, 2, 3 and so on. */
  for (size_t j = 0; j < n; ++j) {
    for (size_t i = 0; i < n; ++i) {
      a[i + j * n] = 1 / (1 + fabs((double)i - (double)j));
      b[i] += a[i + j * n] * (double)(j % 3 + 1);
    }
  }

  const double start = now();
  const int on_gpu = gpublas_promise_unchanged(a, n * n * sizeof(double));
  const double promised = now();
  const int iterations = solve((int)n, a, x, b, b + n, b + 2 * n);
  const double solved = now();
  gpublas_release_promise(a);

  double error = 0;
  for (size_t i = 0; i < n; ++i) error += pow(x[i] - (double)(i % 3 + 1), 2) / (double)n;
  printf("The promise took %.3f s, and the GPU holds %s.\n", promised - start, on_gpu ? "a copy" : "no copy");
  printf("%d iterations of %.3f ms leave an error of %.1e.\n", iterations, 1e3 * (solved - promised) / iterations,
         sqrt(error));
  free(a);
  return sqrt(error) < 1e-9 ? 0 : 1;
}
