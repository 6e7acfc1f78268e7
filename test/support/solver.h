// What the simulated device and the stand-in have for cuSOLVER: OpenBLAS's LAPACK, with cuSOLVER's bad habits.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "host/fortran_call.h"

namespace support {

// In elements.
inline gpublas::Index solver_workspace(const gpublas::Call& call) {
  return call.routine < gpublas::Routine::getrf ? 0 : 3 * call.a.cols + 1;
}

inline void run_as_cusolver(gpublas::Call call) {
  using namespace gpublas;
  static void* const kLibrary = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  const Matrix given = call.work->numbers;
  if (given.cols < solver_workspace(call) || call.routine == Routine::gesv || call.routine == Routine::posv) {
    std::fputs("cuSOLVER would refuse this call\n", stderr);
    std::abort();
  }
  std::fill_n(given.data, given.bytes(), std::byte{0xFF});

  const Index n = call.a.cols, length = 2 * n * n + 64 * n + 3;
  // Not from operator new, which tests make fail: a kernel on a GPU takes none of the host's memory.
  using Widest = std::complex<double>;
  const std::unique_ptr<void, void (*)(void*)> memory(std::calloc(3 * length, sizeof(Widest)), std::free);
  const auto part = [&](Index i) { return Matrix::of(static_cast<Widest*>(memory.get()) + i * length, 1, length, 1); };
  const Workspace work{part(0), part(1), part(2), call.work->info};
  call.work = &work;
  host::call_fortran(dlsym(kLibrary, host::fortran_symbol(call.routine, call.precision).data()), call);

  // All ones is a NaN in every precision.
  if (call.routine != Routine::potrf && call.routine != Routine::syevd_values) return;
  for (Index col = 0; col < n; ++col) {
    const Range other = call.uplo == Uplo::upper ? Range{col + 1, n} : Range{0, col};
    std::fill_n(call.a.address(other.begin, col), other.size() * call.a.element_size, std::byte{0xFF});
  }
}

}  // namespace support
