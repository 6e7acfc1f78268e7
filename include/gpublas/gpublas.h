/* What gpublas offers beyond the BLAS. Every function here may be called from any thread. */
#ifndef GPUBLAS_GPUBLAS_H
#define GPUBLAS_GPUBLAS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.2.0". */
const char* gpublas_version(void);

/* Totals for the process. Calls with bad arguments, or with no product or sum to form, are not counted. Each product
   of a batch is a call. */
typedef enum gpublas_counter_id {
  GPUBLAS_GPU_CALLS = 0,        /* calls that the GPU completed */
  GPUBLAS_HOST_CALLS = 1,       /* calls that the host BLAS completed */
  GPUBLAS_BUILTIN_CALLS = 2,    /* calls that the built-in kernels completed */
  GPUBLAS_GPU_FAILURES = 3,     /* calls that the GPU began and the CPU finished; also counted as CPU calls */
  GPUBLAS_BYTES_UPLOADED = 4,   /* CPU to GPU */
  GPUBLAS_BYTES_DOWNLOADED = 5, /* GPU to CPU */
  GPUBLAS_PINNED_BYTES = 6,     /* page-locked CPU memory held now for transfers */
  GPUBLAS_DEVICE_BYTES = 7,     /* GPU memory held now for operands and copies of arrays */
  GPUBLAS_REJECTED_RESULTS = 8, /* LAPACK results from the GPU that failed a check, and that the caller never saw */
  GPUBLAS_EMULATED_KERNELS = 9  /* parts of calls that were given to an emulation (see GPUBLAS_PRECISION) */
} gpublas_counter_id;

/* The counter's present value; 0 for an id that this version does not know. */
uint64_t gpublas_counter(gpublas_counter_id id);

typedef enum gpublas_mode {
  GPUBLAS_MODE_AUTO = 0, /* each call runs where it is predicted to be faster */
  GPUBLAS_MODE_CPU = 1,
  GPUBLAS_MODE_GPU = 2 /* every call that has a GPU path takes it */
} gpublas_mode;

/* Overrides GPUBLAS_MODE for the later calls of all threads. A value that is no mode gives a message and is ignored. */
void gpublas_set_mode(gpublas_mode mode);
gpublas_mode gpublas_get_mode(void);

/* Waits until the GPU is ready, so that no BLAS call has to do without it. Returns 1 if it is ready, and 0 if
   there is no usable GPU or the mode is GPUBLAS_MODE_CPU. */
int gpublas_warm_up(void);

/* Lowers the threads that a call may use: ours, and those of every host BLAS, also one that is loaded later. A count
   below one restores what each had. None is raised above its default (see GPUBLAS_THREADS). */
void gpublas_set_num_threads(int count);
/* The same for ours alone, for a tool that sets each library's threads itself. */
void gpublas_set_own_threads(int count);
int gpublas_get_num_threads(void);

/* CPU memory that is page-locked, so that the GPU reads and writes it with no copy by the CPU. It is ordinary memory
   if there is no GPU or the system will not lock that much. The first use starts CUDA in this process.
   Null if memory runs out. It is aligned to a page, and must be freed by gpublas_free, which also releases a
   promise made at its address. */
void* gpublas_malloc(size_t bytes);
void gpublas_free(void* memory);

/* Promises that these bytes of CPU memory will be neither changed nor freed until gpublas_release_promise(array).
   They are copied to the GPU now, and calls that read a part of them use that copy. If one of our routines writes to
   them, the copy is not used again; any other write gives stale results. A second promise at the same address replaces
   the first. The first use starts the GPU.
   Returns 1 if the GPU holds a copy. With 0, for want of a GPU or of its memory, calls run as they would have. */
int gpublas_promise_unchanged(const void* array, size_t bytes);
/* The same, but the bytes are checked before each use, and any change ends the use of the copy. They must not be freed
   before the release. The check costs little on Linux 6.7 or later; elsewhere it reads the bytes that the call uses. */
int gpublas_keep(const void* array, size_t bytes);
/* Frees the GPU's copy. Does nothing for an address at which no promised or kept array begins. */
void gpublas_release_promise(const void* array);

/* With reuse, large inputs that keep coming back stay on the GPU, and are checked for changes before each use. The
   check does not see a device's writes, so AUTO leaves reuse off in a process in which a device could write. */
enum { GPUBLAS_REUSE_OFF = 0, GPUBLAS_REUSE_ON = 1, GPUBLAS_REUSE_AUTO = 2 };
/* Overrides GPUBLAS_REUSE for the later calls of all threads. Any other value counts as GPUBLAS_REUSE_ON. */
void gpublas_set_reuse(int reuse);

/* Gives back the GPU memory that is kept from call to call, as happens anyway after a few seconds without use. Copies
   of promised arrays stay. It waits for other threads' GPU calls, and never starts the GPU. */
void gpublas_release_gpu_memory(void);

/* For a program that opens gpublas while it runs. Sends the BLAS and LAPACK calls of the libraries that it has loaded,
   and of those that it loads later, through gpublas. Returns 1; or prints why not, and returns 0. On Windows it serves
   the wheels of NumPy and SciPy only, and must be called again after more have been loaded. */
int gpublas_install(void);
/* Gives each library its own BLAS and LAPACK back, also after a preload. Other threads may be computing meanwhile.
   Libraries that are linked to gpublas keep it. */
void gpublas_uninstall(void);

/* Writes the totals of calls so far as one line of JSON, cut to `size` bytes with the final null. Returns the length of
   the whole, or 0 if memory runs out. Unless a summary is kept anyway, counting begins with the first use. */
size_t gpublas_summary(char* text, size_t size);

#ifdef __cplusplus
}
#endif

#endif
