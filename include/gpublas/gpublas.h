/* What gpublas offers beyond the BLAS. Every function here may be called from any thread. */
#ifndef GPUBLAS_GPUBLAS_H
#define GPUBLAS_GPUBLAS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.1.0". */
const char* gpublas_version(void);

/* Totals for the process. Calls with bad arguments, or with no product or sum to form, are not counted. */
typedef enum gpublas_counter_id {
  GPUBLAS_GPU_CALLS = 0,        /* calls that the GPU completed */
  GPUBLAS_HOST_CALLS = 1,       /* calls that the host BLAS completed */
  GPUBLAS_BUILTIN_CALLS = 2,    /* calls that the built-in kernels completed */
  GPUBLAS_GPU_FAILURES = 3,     /* calls that the GPU began and the CPU finished; also counted as CPU calls */
  GPUBLAS_BYTES_UPLOADED = 4,   /* host to GPU */
  GPUBLAS_BYTES_DOWNLOADED = 5, /* GPU to host */
  GPUBLAS_PINNED_BYTES = 6,     /* page-locked host memory held now */
  GPUBLAS_DEVICE_BYTES = 7      /* GPU memory held now for operands */
} gpublas_counter_id;

/* The counter's present value; 0 for an id that this version does not know. */
uint64_t gpublas_counter(gpublas_counter_id id);

/* How many threads a call on the CPU may use: ours, and the host's if that is OpenBLAS. A count below one, or above
   the default (see GPUBLAS_THREADS), restores the default. */
void gpublas_set_num_threads(int count);
int gpublas_get_num_threads(void);

#ifdef __cplusplus
}
#endif

#endif
