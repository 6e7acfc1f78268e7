// The LAPACK that the program would have used. Each routine is looked for at its first call, so a program that uses
// only the BLAS needs none.
#pragma once

#include <array>
#include <atomic>

#include "core/call.h"

namespace gpublas::host {

struct LapackRoutine {
  std::atomic<void*> function;
  std::atomic<bool> uses_plain;  // no library has it under this family's name
};

inline LapackRoutine& lapack_routine(Family family, Routine routine, Precision precision) {
  constexpr std::size_t kFirst = ordinal(Routine::getrs);
  static constinit std::array<LapackRoutine, kFamilies.size() * (kRoutines - kFirst) * kPrecisions> all{};
  return all[((ordinal(routine) - kFirst) * kPrecisions + ordinal(precision)) * kFamilies.size() + ordinal(family)];
}

// The function of the same name as our entry point, if it has been found. It may need hidden string lengths.
inline void* lapack_twin(const Call& call) {
  return lapack_routine(call.family, call.routine, call.precision).function.load(std::memory_order_acquire);
}

// Whether there is a host for this routine.
bool has_lapack(const Call& call);
// Without one, prints the remedy and sets the info to GPUBLAS_NO_LAPACK.
void run_lapack(const Call& call);
// Where the latest of this family's routines was found, or null.
const char* lapack_path(Family family);

}  // namespace gpublas::host
