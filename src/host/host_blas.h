// Another BLAS library, called by its Fortran names through an explicit handle, so that no call comes back to us.
#pragma once

#include <array>

#include "core/call.h"
#include "core/shared_library.h"
#include "host/fortran_call.h"

namespace gpublas::host {

class HostBlas {
 public:
  // Serves no call.
  constexpr explicit HostBlas(const char* path = nullptr) : path_(path) {}
  explicit HostBlas(const SharedLibrary& library);

  [[nodiscard]] bool serves(const Call& call) const {
    if (function(call.routine, call.precision) == nullptr) return false;
    // Libraries differ from Netlib on increments below one. An absent operand has no columns.
    for (const Matrix* operand : {&call.a, &call.b, &call.c}) {
      if (level(call.routine) < 3 && operand->ld <= 0 && operand->cols > 0) return false;
    }
    if (call.op_a != Op::conjugate && call.op_b != Op::conjugate) return true;
    // OpenBLAS takes the letter R, for conjugation alone, where a routine has a transpose option.
    const bool has_trans = level(call.routine) == 3 || call.routine == Routine::gemv || call.routine == Routine::gbmv ||
                           (call.routine >= Routine::trmv && call.routine <= Routine::tpsv);
    return has_trans && is_openblas();
  }
  void run(const Call& call) const { call_fortran(function(call.routine, call.precision), call); }

  [[nodiscard]] void* function(Routine routine, Precision precision) const {
    return functions_[ordinal(routine)][ordinal(precision)];
  }
  void drop(Routine routine, Precision precision) { functions_[ordinal(routine)][ordinal(precision)] = nullptr; }

  [[nodiscard]] bool is_openblas() const { return set_openblas_threads_ != nullptr; }
  // Only OpenBLAS is told.
  void set_threads(int count) const {
    if (is_openblas()) set_openblas_threads_(count);
  }

  // Null if there is no library.
  [[nodiscard]] const char* path() const { return path_; }

 private:
  std::array<std::array<void*, kPrecisions>, kRoutines> functions_{};
  void (*set_openblas_threads_)(int) = nullptr;
  const char* path_ = nullptr;
};

}  // namespace gpublas::host
