// The pinned, managed and device memory that a program has allocated, as the simulated driver knows it.
#pragma once

#include "gpu/task.h"

namespace gpublas::simulator {

// Not an exception, which the library would take for a GPU fault and hide.
void require(bool condition, const char* rule);

// The CPU faults on the address of device memory. It is on the GPU of this number.
std::byte* allocate_for_program(gpu::Memory kind, Index bytes, int gpu = 0);
void free_for_program(std::byte* memory);
void pin_for_program(std::byte* memory, Index bytes);
void unpin_for_program(std::byte* memory);

// A write to device memory happens late, as a program's own kernel would.
void copy_for_program(std::byte* to, const std::byte* from, Index bytes);
void finish_programs_work();

// The matrix at an address that the CPU can use.
Matrix reachable(Matrix matrix);

}  // namespace gpublas::simulator
