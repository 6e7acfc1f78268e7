// Another BLAS library, called by its Fortran names through an explicit handle, so that no call comes back to us.
#pragma once

#include <array>

#include "core/call.h"
#include "host/fortran_call.h"
#include "os/shared_library.h"

namespace gpublas::host {

enum class Form : std::uint8_t { fortran, cblas };

class HostBlas {
 public:
  // Serves no call.
  constexpr explicit HostBlas(const char* path = nullptr) : path_(path) {}
  HostBlas(const os::SharedLibrary& library, Family names);

  [[nodiscard]] bool serves(const Call& call) const {
    return function(call.routine, call.precision) != nullptr && takes_arguments_of(call);
  }
  [[nodiscard]] bool takes_arguments_of(const Call& call) const {
    // Libraries differ from Netlib on increments below one. An absent operand has no columns.
    const auto is_odd = [](const Matrix& operand) { return operand.ld <= 0 && operand.cols > 0; };
    if (level(call.routine) < 3 && (is_odd(call.a) || is_odd(call.b) || is_odd(call.c))) return false;
    if (is_wide(call.family) && !is_wide(names_) &&
        (call.a.needs_64_bits() || call.b.needs_64_bits() || call.c.needs_64_bits()))
      return false;
    if (call.op_a != Op::conjugate && call.op_b != Op::conjugate) return true;
    // OpenBLAS takes the letter R, for conjugation alone, where a routine has a transpose option.
    const bool has_trans = level(call.routine) == 3 || call.routine == Routine::gemv || call.routine == Routine::gbmv ||
                           (call.routine >= Routine::trmv && call.routine <= Routine::tpsv);
    return has_trans && is_openblas();
  }
  void run(const Call& call) const { call_fortran(function(call.routine, call.precision), call, is_wide(names_)); }

  [[nodiscard]] void* function(Routine routine, Precision precision) const {
    return functions_[ordinal(routine)][ordinal(precision)];
  }
  void drop(Routine routine, Precision precision) {
    for (Table* table : {&functions_, &twins_.front(), &twins_.back()})
      (*table)[ordinal(routine)][ordinal(precision)] = nullptr;
  }
  // The function that takes the very arguments of our entry point, or null. Only OpenBLAS is known not to need hidden
  // string lengths, and to have a CBLAS that does not call back.
  [[nodiscard]] void* twin(Form form, Routine routine, Precision precision) const {
    return twins_[ordinal(form)][ordinal(routine)][ordinal(precision)];
  }
  // For a library that serves another family than its own.
  void drop_twins() { twins_ = {}; }

  [[nodiscard]] bool is_openblas() const { return set_openblas_threads_ != nullptr; }
  // Only OpenBLAS is told.
  void set_threads(int count) const {
    if (is_openblas()) set_openblas_threads_(count);
  }
  // 0 if it does not say.
  [[nodiscard]] int threads() const { return get_openblas_threads_ != nullptr ? get_openblas_threads_() : 0; }

  [[nodiscard]] Family names() const { return names_; }
  // Null if there is no library.
  [[nodiscard]] const char* path() const { return path_; }

 private:
  using Table = std::array<std::array<void*, kPrecisions>, kRoutines>;

  Table functions_{};
  std::array<Table, 2> twins_{};  // by Form
  void (*set_openblas_threads_)(int) = nullptr;
  int (*get_openblas_threads_)() = nullptr;
  const char* path_ = nullptr;
  Family names_{};
};

}  // namespace gpublas::host
