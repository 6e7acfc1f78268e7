/* An ordinary CBLAS program, which knows nothing of gpublas. It multiplies matrices and checks the results.
   usage: demo [SIZE]... */
#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static double now(void) {
  struct timeval time;
  gettimeofday(&time, NULL);
  return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 32);
}

static double* random_matrix(size_t rows, size_t cols) {
  double* matrix = malloc(rows * cols * sizeof *matrix);
  if (matrix == NULL) {
    perror("demo");
    exit(2);
  }
  for (size_t i = 0; i < rows * cols; ++i) matrix[i] = next_random() * 0x1p-32;
  return matrix;
}

static int small_product(void) {
  float a[4][5];
  float b[5][4];
  float c[4][4];
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 5; ++j) a[i][j] = b[j][i] = (float)(i + j);
  }
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, 4, 4, 5, 1, a[0], 5, b[0], 4, 0, c[0], 4);
  printf("4x5 by 5x4, entries i + j: the first row is %g %g %g %g\n", c[0][0], c[0][1], c[0][2], c[0][3]);
  return c[0][0] == 30 && c[0][1] == 40 && c[0][2] == 50 && c[0][3] == 60;
}

/* Compares a thousand of the results with plain sums. */
static int is_right(size_t m, size_t n, size_t k, const double* a, const double* b, const double* c) {
  for (int sample = 0; sample < 1000; ++sample) {
    const size_t row = next_random() % m;
    const size_t col = next_random() % n;
    double sum = 0;
    for (size_t term = 0; term < k; ++term) sum += a[row * k + term] * b[term * n + col];
    if (!(fabs(c[row * n + col] - sum) <= (double)(k + 2) * DBL_EPSILON * sum)) return 0;
  }
  return 1;
}

static int random_product(int m, int n, int k) {
  double* a = random_matrix(m, k);
  double* b = random_matrix(k, n);
  double* c = random_matrix(m, n);
  const double start = now();
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, k, 1, a, k, b, n, 0, c, n);
  const double seconds = now() - start;
  const int right = is_right(m, n, k, a, b, c);
  printf("%dx%d by %dx%d, random: c[0][0] = %.8f, %s, %.1f ms, %.0f GFLOP/s\n", m, k, k, n, c[0],
         right ? "right" : "WRONG", seconds * 1e3, 2e-9 * m * n * k / seconds);
  free(a);
  free(b);
  free(c);
  return right;
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
  int right = small_product();
  for (int i = 1; i < argc; ++i) {
    const long size = strtol(argv[i], NULL, 10);
    if (size < 1 || size > 100000) {
      fprintf(stderr, "demo: %s is not a size from 1 to 100000\n", argv[i]);
      return 2;
    }
    right &= random_product((int)size, (int)size, (int)size);
  }
  right &= random_product(1000, 800, 500);
  return right ? 0 : 1;
}
