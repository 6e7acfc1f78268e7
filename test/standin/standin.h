// Stand-ins for the CUDA driver, cuBLAS and cuSOLVER, on which the shipped library runs without a GPU. They model what
// CUDA does to a process: contexts, resets, forks, captures, exit handlers, faults, and memory that processes share.
// They run work at once; late and reordered work is the simulated device's job.
//
//   STANDIN_GPU=FILE     processes that name the same file share one GPU's memory
//   STANDIN_FAULT=N      the operation of this number fails, and prints "fault" on stdout
//   STANDIN_STICKY=1     so do all later ones
//   STANDIN_SIGNAL=N     and raises this signal
//   STANDIN_FAULT_FILE=FILE      that happens only once among all processes, and makes this file
//   STANDIN_EXCLUSIVE=1  the GPU is in exclusive compute mode
//   STANDIN_WATCHDOG=1   it drives a display, and a kernel of over two seconds by its attributes aborts
//   STANDIN_START_MS=N   the driver takes this long to start
//   STANDIN_CUDA_12=1    the driver and cuBLAS are of version 12
//   STANDIN_GENERATION=N         the GPU's compute capability is N.0
//   STANDIN_DOUBLE_PENALTY=N     it reports that doubles are so much slower than floats
//   STANDIN_DOUBLE_MS="N E"      a dgemm of 2^31 terms or more only takes N ms, or E if it is emulated
//   STANDIN_TERM_BY_TERM=1       A^T B adds its terms one after another, as cuBLAS may; that is slow
//   STANDIN_CONCURRENT_ACCESS=0  it lacks concurrent managed access
#pragma once

#include <cuda.h>

#include <cstddef>

namespace standin {

// Aborts, since the library would take an error for a GPU fault and hide it.
void require(bool condition, const char* rule);

// Counts an operation on this stream, which must be of the current context.
CUresult use(CUstream stream);
// What loading code and freeing memory do.
void await_kernel();
bool is_on_device(const void* first, std::size_t bytes);

}  // namespace standin
