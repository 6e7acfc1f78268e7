#include "regions.h"

static __thread int own; /* what compilers make of threadprivate */
static volatile int never;

int omp_get_thread_num(void);

static void run(int threads, void (*visit)(int, int*)) {
  if (threads == 0) {
#pragma omp parallel
    visit(omp_get_thread_num(), &own);
    return;
  }
#pragma omp parallel num_threads(threads)
  visit(omp_get_thread_num(), &own);
}

static void in_member(void* visit) { (*(void (**)(int, int*))visit)(omp_get_thread_num(), &own); }

static void run_unseen(void* parallel, int threads, void (*visit)(int, int*)) {
  void (*start)(void (*)(void*), void*, unsigned, unsigned) = 0;
  *(void**)&start = parallel;
  start(in_member, (void*)&visit, threads, 0);
}

static int done[9];

static int many_shared_variables(void) {
  int a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0;
#pragma omp parallel num_threads(3) reduction(+ : a, b, c, d, e, f, g, h)
  a = b = c = d = e = f = g = h = 1;
  return a * b * c * d == 81 && e * f * g * h == 81;
}

static int construct(int number) {
  if (number == 0) {
#pragma omp parallel for schedule(dynamic, 2) num_threads(3)
    for (int i = 0; i < 9; ++i) done[i] = 1;
  } else if (number == 1) {
#pragma omp parallel for schedule(runtime) num_threads(3)
    for (int i = 0; i < 9; ++i) done[i] = 2;
  } else if (number == 2) {
#pragma omp parallel sections num_threads(3)
    {
      done[0] = 3;
#pragma omp section
      done[8] = 3;
    }
  } else {
    return number == 3 && many_shared_variables();
  }
  return done[0] == number + 1 && done[8] == number + 1;
}

static void run_serially(void) {
#pragma omp parallel num_threads(2) if (never)
  own += never;
}

static void run_spread(void) {
#pragma omp parallel proc_bind(spread)
  own += never;
}

#ifdef WITH_TARGET
void run_on_target(void) {
#pragma omp target
  done[0] = 0;
}
#endif

const struct Regions regions = {run, run_unseen, construct, run_serially, run_spread};
