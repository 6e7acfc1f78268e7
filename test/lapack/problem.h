// One of the benchmark's LAPACK problems, called through the library's exported names.
#pragma once

#include <dlfcn.h>
#include <gpublas.h>

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "cli/bench/problem.h"
#include "cli/bench/residual.h"
#include "host/fortran_call.h"
#include "support/numbers.h"

namespace lapack {

using gpublas::Band;
using gpublas::Call;
using gpublas::Index;
using gpublas::Matrix;
using gpublas::Naming;
using gpublas::Role;
using gpublas::Routine;

inline void* exported(const Call& call, Naming naming = Naming::plain) {
  return dlsym(RTLD_DEFAULT, gpublas::host::fortran_symbol(call.routine, call.precision, naming).data());
}

template <class T>
class Problem {
 public:
  // Such as "syevd:30:upper". What the routine must not touch holds NaN, as do the workspaces' first elements.
  explicit Problem(const std::string& text) : problem_(gpublas::bench::parse_case(full_name(text))) {
    for (const Role role : {Role::a, Role::c}) {
      for_each_element(role, [&](Index i, Index j) {
        if (is_outside(role, call().band(role), i, j)) set(role, i, j, support::not_a_number<T>());
      });
    }
    call().work->numbers.template at<T>(0, 0) = support::not_a_number<T>();
  }

  [[nodiscard]] const Call& call() const { return problem_.call(); }
  [[nodiscard]] const Call& original() const { return problem_.original(); }
  [[nodiscard]] const char* name() const { return problem_.chosen().name.c_str(); }
  void restore() const { problem_.restore(); }

  void set(Role role, Index i, Index j, T value) const {
    call()[role].template at<T>(i, j) = original()[role].template at<T>(i, j) = value;
  }

  // Sets each element of the input to change(row, column, its value).
  void edit(Role role, auto change) const {
    for_each_element(role, [&](Index i, Index j) {
      if (!is_outside(role, call().band(role), i, j)) set(role, i, j, change(i, j, call()[role].template at<T>(i, j)));
    });
  }

  // Returns the info.
  int run(Naming naming = Naming::plain) {
    Call own = call();
    std::vector<Index> pivots, integers(own.work->integers.cols);
    gpublas::Workspace work = *own.work;
    if (is_wide(naming)) {
      work.integers.point_at(integers.data());
      if (has_pivots(own.routine)) pivots.assign(&own.b.at<int>(0, 0), &own.b.at<int>(0, 0) + own.b.cols);
      if (has_pivots(own.routine)) own.b.point_at(pivots.data());
    }
    own.work = &work;
    const int info = run(own, naming);
    for (Index i = 0; i < std::ssize(pivots); ++i)
      call().b.template at<int>(0, i) = pivots[i] <= own.a.rows ? static_cast<int>(pivots[i]) : 0;
    return info;
  }

  int run(const Call& own, Naming naming = Naming::plain) {
    const auto calls = gpublas_counter(GPUBLAS_GPU_CALLS), bytes = gpublas_counter(GPUBLAS_BYTES_DOWNLOADED);
    *own.work->info = 77;
    gpublas::host::call_fortran(exported(own, naming), own);
    // A host LAPACK may send its own products to the GPU, but never just one as large as the result.
    const double least =
        own.routine == Routine::syevd_values ? 1 : own.bytes_touched(own.c.cols > 0 ? Role::c : Role::a);
    ran_on_gpu_ = gpublas_counter(GPUBLAS_GPU_CALLS) == calls + 1 &&
                  static_cast<double>(gpublas_counter(GPUBLAS_BYTES_DOWNLOADED) - bytes) >= least;
    return *own.work->info;
  }

  [[nodiscard]] bool ran_on_gpu() const { return ran_on_gpu_; }
  [[nodiscard]] double residual() const { return gpublas::bench::residual(original(), call()); }

  [[nodiscard]] bool is_unchanged(Role role) const {
    const Matrix& now = call()[role];
    return now.cols == 0 || std::memcmp(now.data, original()[role].data, now.ld * now.cols * now.element_size) == 0;
  }

  // Inputs, the other triangle and the gaps between columns.
  [[nodiscard]] bool keeps_the_rest() const {
    bool kept = true;
    for (const Role role : gpublas::kRoles) {
      if (!call().writes(role)) kept = kept && is_unchanged(role);
      if (role == Role::b) continue;
      for_each_element(role, [&](Index i, Index j) {
        kept = kept && (!is_outside(role, call().written_band(role), i, j) ||
                        support::same_bits(call()[role].template at<T>(i, j), original()[role].template at<T>(i, j)));
      });
    }
    return kept;
  }

 private:
  static std::string full_name(std::string text) {
    if (support::kComplex<T> && text.starts_with("orgqr")) text.replace(0, 2, "un");
    if (support::kComplex<T> && text.starts_with("syevd")) text.replace(0, 2, "he");
    return support::kLetter<T> + text;
  }

  [[nodiscard]] bool is_outside(Role role, Band band, Index i, Index j) const {
    return i >= call()[role].rows || i - j < band.lowest || i - j > band.highest;
  }

  void for_each_element(Role role, auto visit) const {
    for (Index j = 0; j < call()[role].cols; ++j) {
      for (Index i = 0; i < call()[role].ld; ++i) visit(i, j);
    }
  }

  gpublas::bench::Problem problem_;
  bool ran_on_gpu_ = false;
};

}  // namespace lapack
