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

  // Libraries differ from Netlib on increments below one, so those calls are not theirs.
  [[nodiscard]] bool serves(const Call& call) const {
    if (function(call.routine, call.precision) == nullptr) return false;
    if (call.routine == Routine::gemm) return conjugates_ || (call.op_a != Op::conjugate && call.op_b != Op::conjugate);
    return call.a.ld > 0 && call.c.ld > 0 && (call.routine != Routine::dot || call.b.ld > 0);
  }
  void run(const Call& call) const { call_fortran(function(call.routine, call.precision), call); }

  [[nodiscard]] void* function(Routine routine, Precision precision) const {
    return functions_[ordinal(routine)][ordinal(precision)];
  }
  void drop(Routine routine, Precision precision) { functions_[ordinal(routine)][ordinal(precision)] = nullptr; }

  // Null if there is no library.
  [[nodiscard]] const char* path() const { return path_; }

 private:
  std::array<std::array<void*, kPrecisions>, kRoutines> functions_{};
  bool conjugates_ = false;  // takes OpenBLAS's option letter R
  const char* path_ = nullptr;
};

}  // namespace gpublas::host
