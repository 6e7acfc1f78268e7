/* gpublas's mode and counters, in the form that R's .C() can call. */
#include <gpublas.h>

void set_mode(const int* mode) { gpublas_set_mode((gpublas_mode)*mode); }

void count_calls(double* on_gpu, double* rejected) {
  *on_gpu = (double)gpublas_counter(GPUBLAS_GPU_CALLS);
  *rejected = (double)gpublas_counter(GPUBLAS_REJECTED_RESULTS);
}
