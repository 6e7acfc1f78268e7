// As in cublas.cpp, one variadic function takes any routine's arguments, as its description says.
#include <cstdarg>
#include <string_view>

#include "standin/standin.h"
#include "support/solver.h"

namespace {

using namespace gpublas;

constexpr int kExecutionFailed = 6;

struct Handle {
  CUstream stream;
};

// Letters: T transpose; u triangle; j whether with vectors; m, n sizes; k reflectors; r right-hand sides; a, c an
// address and its leading dimension; B an address alone; W the workspace; l its length. The info, or the length, comes
// last.
int serve(const Handle& handle, Call call, std::string_view letters, bool only_asks, va_list list) {
  Workspace work;
  Index m = 0, n = 0, k = 0, length = -1;
  for (const char letter : letters) {
    void* address = va_arg(list, void*);
    const auto number = static_cast<int>(reinterpret_cast<Index>(address));
    switch (letter) {
      case 'T': call.op_a = static_cast<Op>(number); break;
      case 'u': call.uplo = number != 0 ? Uplo::upper : Uplo::lower; break;
      case 'j': call.routine = number != 0 ? Routine::syevd : Routine::syevd_values; break;
      case 'm': m = number; break;
      case 'n': n = number; break;
      case 'k': k = number; break;
      case 'r': call.c.cols = number; break;
      case 'l': length = number; break;
      case 'B': call.b.point_at(address); break;
      case 'W': work.numbers.point_at(address); break;
      default: call[kRoles[letter - 'a']].point_at(address); call[kRoles[letter - 'a']].ld = va_arg(list, int);
    }
  }
  work.info = va_arg(list, int*);
  const Index size = with_type(call.precision, [](auto zero) -> Index { return sizeof zero; });
  call.a = {call.a.data, m > 0 ? m : n, n, call.a.ld, size};
  call.b.cols = k;
  call.c.rows = n;
  if (only_asks) return *work.info = static_cast<int>(support::solver_workspace(call)), 0;

  if (standin::use(handle.stream) != CUDA_SUCCESS) return kExecutionFailed;
  work.numbers = {work.numbers.data, 1, length >= 0 ? length : support::solver_workspace(call), 1, size};
  for (const Matrix& array : {call.a, work.numbers, Matrix::of(work.info, 1, 1, 1)})
    standin::require(array.cols == 0 || standin::is_on_device(array.data, array.extent().size()),
                     "an operand leaves device memory");
  call.work = &work;
  support::run_as_cusolver(call);
  return 0;
}

}  // namespace

#define FUNCTION(name, which, letter, letters, only_asks)                                                      \
  int cusolverDn##name(const Handle* handle, ...) {                                                            \
    va_list list;                                                                                              \
    va_start(list, handle);                                                                                    \
    const int status =                                                                                         \
        serve(*handle, {.routine = Routine::which, .precision = Precision::letter}, letters, only_asks, list); \
    va_end(list);                                                                                              \
    return status;                                                                                             \
  }
#define FOUR(routine, real, complex, letters, only_asks) \
  FUNCTION(S##real, routine, s, letters, only_asks)      \
  FUNCTION(D##real, routine, d, letters, only_asks)      \
  FUNCTION(C##complex, routine, c, letters, only_asks) FUNCTION(Z##complex, routine, z, letters, only_asks)
#define SIZED(real, complex, asked, letters) \
  FOUR(real, real##_bufferSize, complex##_bufferSize, asked, true) FOUR(real, real, complex, letters, false)

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

int cusolverGetProperty(int /*which*/, int* value) { return *value = 0; }
int cusolverDnCreate(Handle** handle) {
  static constinit Handle only{};
  return *handle = &only, 0;
}
int cusolverDnSetStream(Handle* handle, CUstream stream) { return handle->stream = stream, 0; }

// clang-format off
FOUR(getrs, getrs, getrs, "TnraBc", false) FOUR(potrs, potrs, potrs, "unrac", false)
SIZED(getrf, getrf, "mna", "mnaWB") SIZED(potrf, potrf, "una", "unaWl") SIZED(geqrf, geqrf, "mna", "mnaBWl")
SIZED(orgqr, ungqr, "mnkaB", "mnkaBWl") SIZED(syevd, heevd, "junaB", "junaBWl")
// clang-format on
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
