/* A program that is linked to the DLL. It checks all three levels against plain sums, through CBLAS or, with FORTRAN
   defined, through the Fortran names. usage: linked [threads | leave | bad | traps] */
#include <cblas.h>
#include <f77blas.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { kLong = 300000, kOrder = 203, kThreads = 8 };

#ifdef FORTRAN
#define INT(value) (&(int){value})
#define REAL(value) (&(double){value})
#define OPTION(letter, name) letter
#define LEVEL1(name, ...) name##_(__VA_ARGS__)
#define MATRIX(name, ...) name##_(__VA_ARGS__)
enum { kFirstPosition = 1 };
#else
#define INT(value) (value)
#define REAL(value) (value)
#define OPTION(letter, name) name
#define LEVEL1(name, ...) cblas_##name(__VA_ARGS__)
#define MATRIX(name, ...) cblas_##name(CblasColMajor, __VA_ARGS__)
enum { kFirstPosition = 0 };
#endif
#define PLAIN OPTION("N", CblasNoTrans)
#define LOWER OPTION("L", CblasLower)
#define STORED OPTION("N", CblasNonUnit)

static void require(int condition, const char* what) {
  if (condition) return;
  printf("WRONG: %s\n", what);
  exit(1);
}

/* Small whole numbers, whose sums are exact in any order. */
static double* numbers(size_t count, unsigned seed) {
  double* all = malloc(count * sizeof *all);
  if (all == NULL) abort();
  for (size_t i = 0; i < count; ++i) all[i] = (double)((seed = seed * 1664525 + 1013904223) >> 28) - 8;
  return all;
}

static void check_vectors(unsigned seed) {
  double *x = numbers(kLong, seed), *y = numbers(kLong, seed + 1), dot = 0, squares = 0;
  x[kLong / 2] = -9;
  for (int i = 0; i < kLong; ++i) {
    dot += x[i] * (y[i] + 2 * x[i]);
    squares += x[i] * x[i];
  }
  LEVEL1(daxpy, INT(kLong), REAL(2), x, INT(1), y, INT(1));
  require(LEVEL1(ddot, INT(kLong), x, INT(1), y, INT(1)) == dot, "daxpy or ddot");
  require(fabs(LEVEL1(dnrm2, INT(kLong), x, INT(1)) / sqrt(squares) - 1) < 4 * DBL_EPSILON, "dnrm2");
  require((int)LEVEL1(idamax, INT(kLong), x, INT(1)) == kLong / 2 + kFirstPosition, "idamax");
  free(x);
  free(y);

  const float single[] = {1, 2, 3, 4};
  const double twice[] = {1, 2, 3, 4};
  const gpublas_complex_float c = LEVEL1(cdotc, INT(1), single, INT(1), single + 2, INT(1));
  const gpublas_complex_double z = LEVEL1(zdotu, INT(1), twice, INT(1), twice + 2, INT(1));
  require(openblas_complex_float_real(c) == 11 && openblas_complex_float_imag(c) == -2, "cdotc");
  require(openblas_complex_double_real(z) == -5 && openblas_complex_double_imag(z) == 10, "zdotu");
  require(LEVEL1(sdot, INT(2), single, INT(1), single + 2, INT(1)) == 11, "sdot");
}

static void check_matrices(unsigned seed) {
  const int n = kOrder;
  const size_t area = (size_t)n * n;
  double *a = numbers(area, seed), *b = numbers(area, seed + 1), *c = numbers(area, seed + 2),
         *y = numbers(n, seed + 2);
  double* expected = numbers(area, seed + 2);
  /* A is triangular, and its diagonal a power of two, so that solves are exact too. */
  for (size_t i = 0; i < area; ++i) a[i] = i % n < i / n ? 0 : i % n == i / n ? 4096 : a[i];
  for (size_t i = 0; i < area; ++i) {
    for (size_t term = 0; term < (size_t)n; ++term) expected[i] += a[i % n + term * n] * b[term + i / n * n];
  }
  MATRIX(dgemv, PLAIN, INT(n), INT(n), REAL(1), a, INT(n), b, INT(1), REAL(1), y, INT(1));
  for (int i = 0; i < n; ++i) require(y[i] == expected[i], "dgemv");
  MATRIX(dgemm, PLAIN, PLAIN, INT(n), INT(n), INT(n), REAL(1), a, INT(n), b, INT(n), REAL(1), c, INT(n));
  for (size_t i = 0; i < area; ++i) require(c[i] == expected[i], "dgemm");

  MATRIX(dgemm, PLAIN, PLAIN, INT(n), INT(n), INT(n), REAL(1), a, INT(n), b, INT(n), REAL(0), c, INT(n));
  memcpy(y, c, n * sizeof *y);
  MATRIX(dtrsv, LOWER, PLAIN, STORED, INT(n), a, INT(n), y, INT(1));
  for (int i = 0; i < n; ++i) require(y[i] == b[i], "dtrsv");
  MATRIX(dtrsm, OPTION("L", CblasLeft), LOWER, PLAIN, STORED, INT(n), INT(n), REAL(1), a, INT(n), c, INT(n));
  for (size_t i = 0; i < area; ++i) require(c[i] == b[i], "dtrsm");
  double* const all[] = {a, b, c, y, expected};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) free(all[i]);
}

static DWORD WINAPI check(void* rounds) {
  for (unsigned round = 0; round < *(const unsigned*)rounds; ++round) {
    check_vectors(GetCurrentThreadId() + round);
    check_matrices(GetCurrentThreadId() + round);
  }
  return 0;
}

static void check_in_threads(unsigned* rounds, DWORD milliseconds) {
  HANDLE threads[kThreads];
  for (int i = 0; i < kThreads; ++i) threads[i] = CreateThread(NULL, 0, check, rounds, 0, NULL);
  require(WaitForMultipleObjects(kThreads, threads, TRUE, milliseconds) != WAIT_FAILED, "starting threads");
}

void xerbla_(const char* routine, const int* position, size_t length) {
  printf("handled %.*s %d\n", (int)length, routine, *position);
}

int main(int argc, char** argv) {
  static unsigned once = 1, thrice = 3, for_ever = ~0U;
  const char* scene = argc > 1 ? argv[1] : "";
  double one = 1;
  if (strcmp(scene, "threads") == 0) check_in_threads(&thrice, INFINITE);
  if (strcmp(scene, "leave") == 0) check_in_threads(&for_ever, 200);
  if (strcmp(scene, "traps") == 0) _controlfp(0, _EM_INVALID | _EM_ZERODIVIDE | _EM_OVERFLOW);
  if (strcmp(scene, "bad") == 0)
    MATRIX(dgemv, PLAIN, INT(-1), INT(1), REAL(1), &one, INT(1), &one, INT(1), REAL(0), &one, INT(1));
  require(one == 1, "a bad call wrote its output");
  check(&once);

  void* memory = gpublas_malloc(5000);
  require(memory != NULL && (size_t)memory % 4096 == 0, "gpublas_malloc");
  gpublas_free(memory);
  printf("right: %d on the GPU, %d on the host, %d built-in\n", (int)gpublas_counter(GPUBLAS_GPU_CALLS),
         (int)gpublas_counter(GPUBLAS_HOST_CALLS), (int)gpublas_counter(GPUBLAS_BUILTIN_CALLS));
  return 0;
}
