// One of the benchmark's LAPACK problems, called through the library's exported names.
#pragma once

#include <dlfcn.h>
#include <gpublas.h>

#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "cli/problems/case.h"
#include "cli/problems/residual.h"
#include "cli/problems/solver_problem.h"
#include "host/fortran_call.h"
#include "solvers/task.h"
#include "support/numbers.h"

namespace lapack {

using gpublas::Band;
using gpublas::Index;
using gpublas::Matrix;
using gpublas::Naming;
using gpublas::Operand;
using gpublas::Routine;
using gpublas::SolverCall;

inline void* exported(const SolverCall& call) {
  return dlsym(RTLD_DEFAULT, gpublas::host::fortran_symbol(call.routine, call.precision, call.naming).data());
}

inline std::vector<Operand> operands_of(const SolverCall& call) {
  const gpublas::SolverFacts facts = call.facts();
  return {facts.operands.begin(), facts.operands.end()};
}

// Operands are named as in LAPACK.
template <class T>
class Problem {
 public:
  // Such as "syevd:30:upper". What the routine must not touch holds NaN.
  explicit Problem(const std::string& text) : Problem(gpublas::problems::parse_case(full_name(text))) {}
  explicit Problem(const gpublas::problems::Case& chosen)
      : name_(chosen.name), problem_(chosen.solver, {}, chosen.rank) {
    for (const char* array : {"a", "b", "c"}) {
      const Operand own = operand(array);
      const Matrix first = operand_named(original(), array).matrix;
      for_each_element(own.matrix, [&](Index i, Index j) {
        if (is_outside(own.matrix, own.read, i, j))
          own.matrix.at<T>(i, j) = first.at<T>(i, j) = support::not_a_number<T>();
      });
    }
  }

  [[nodiscard]] const SolverCall& call() const { return problem_.call(); }
  [[nodiscard]] const SolverCall& original() const { return problem_.original(); }
  [[nodiscard]] Operand operand(const char* array) const { return operand_named(call(), array); }
  [[nodiscard]] const char* name() const { return name_.c_str(); }
  void restore() const { problem_.restore(); }

  // Sets each element of the input to change(row, column, its value).
  void edit(const char* array, auto change) const {
    const Operand own = operand(array);
    const Matrix first = operand_named(original(), array).matrix;
    for_each_element(own.matrix, [&](Index i, Index j) {
      if (!is_outside(own.matrix, own.read, i, j))
        own.matrix.at<T>(i, j) = first.at<T>(i, j) = change(i, j, own.matrix.at<T>(i, j));
    });
  }
  // The same by the rows and columns of a triangle, which may be packed.
  void edit_triangle(const char* array, auto change) const {
    if (!gpublas::problems::is_packed(call(), array)) return edit(array, change);
    const char uplo = letter_named(call(), "uplo");
    const Index n = call().integer(call().position_of("n"));
    for (Index j = 0; j < n; ++j) {
      for (Index i = uplo == 'U' ? 0 : j; i < (uplo == 'U' ? j + 1 : n); ++i) {
        const Index place = gpublas::problems::packed_place(uplo, n, i, j);
        set(array, place, 0, change(i, j, operand(array).matrix.template at<T>(place, 0)));
      }
    }
  }
  void set_real(const char* argument, double value) const {
    *static_cast<support::Real<T>*>(call().arguments[call().position_of(argument)].address) =
        static_cast<support::Real<T>>(value);
  }
  [[nodiscard]] int integer(const char* array, Index row = 0) const {
    return operand(array).matrix.template at<int>(row, 0);
  }
  void set(const char* array, Index row, Index col, T value) const {
    operand(array).matrix.template at<T>(row, col) = operand_named(original(), array).matrix.template at<T>(row, col) =
        value;
  }

  // Returns the info.
  int run(Naming naming = Naming::plain) {
    SolverCall own = call();
    own.naming = naming;
    std::vector<std::pair<Matrix, std::vector<Index>>> widened;
    for (const Operand& each : operands_of(call())) {
      if (!is_ilp64(naming) || each.element != gpublas::Element::integer) continue;
      const int* first = &each.matrix.at<int>(0, 0);
      auto& wide = widened.emplace_back(each.matrix, std::vector<Index>(first, first + each.matrix.rows)).second;
      own.arguments[each.position].address = wide.data();
    }
    const int info = run(own);
    for (const auto& [narrow, wide] : widened)
      std::ranges::transform(wide, &narrow.template at<int>(0, 0),
                             [](Index x) { return x <= INT32_MAX ? static_cast<int>(x) : -1; });
    return info;
  }

  int run(const SolverCall& own) {
    const auto calls = gpublas_counter(GPUBLAS_GPU_CALLS), bytes = gpublas_counter(GPUBLAS_BYTES_DOWNLOADED);
    const auto rejected = gpublas_counter(GPUBLAS_REJECTED_RESULTS);
    own.set_info(77);
    gpublas::host::call_fortran(exported(own), own);
    // A host LAPACK may send its own products to the GPU, but never just one as large as the result.
    const bool writes_a_part =
        own.position_of("range") >= 0 || is_among(own.routine, {Routine::gelss, Routine::gesvd, Routine::gecon});
    ran_on_gpu_ = gpublas_counter(GPUBLAS_GPU_CALLS) == calls + 1 &&
                  static_cast<double>(gpublas_counter(GPUBLAS_BYTES_DOWNLOADED) - bytes) >=
                      (writes_a_part ? 1 : gpublas::solvers::Task(own).traffic.down);
    rejections_ = static_cast<int>(gpublas_counter(GPUBLAS_REJECTED_RESULTS) - rejected);
    return own.info();
  }

  // Of the last run.
  [[nodiscard]] bool ran_on_gpu() const { return ran_on_gpu_; }
  [[nodiscard]] int rejections() const { return rejections_; }
  [[nodiscard]] double residual() const { return gpublas::problems::residual(original(), call()); }

  [[nodiscard]] bool is_unchanged(const char* array) const { return is_unchanged(operand(array)); }

  // Inputs, the other triangle and the gaps between columns.
  [[nodiscard]] bool keeps_the_rest() const {
    bool kept = true;
    for (const Operand& each : operands_of(call())) {
      if (each.element != gpublas::Element::number) {
        kept = kept && (each.is_written() || is_unchanged(each));
        continue;
      }
      const Band changed = each.is_constant || each.is_written() ? each.written : each.read;
      Matrix first = each.matrix;
      first.point_at(original().address(each.position));
      for_each_element(each.matrix, [&](Index i, Index j) {
        kept = kept &&
               (!is_outside(first, changed, i, j) || support::same_bits(each.matrix.at<T>(i, j), first.at<T>(i, j)));
      });
    }
    return kept;
  }

 private:
  static std::string full_name(std::string text) {
    if (support::kComplex<T> && text.starts_with("or")) text.replace(0, 2, "un");
    if (support::kComplex<T> && (text.starts_with("sye") || text.starts_with("syg"))) text.replace(0, 2, "he");
    if (support::kComplex<T> && text.starts_with("sp")) text.replace(0, 2, "hp");
    return support::kLetter<T> + text;
  }

  [[nodiscard]] bool is_unchanged(const Operand& own) const {
    const Matrix& now = own.matrix;
    return now.cols == 0 ||
           std::memcmp(now.data, original().address(own.position), now.ld * now.cols * now.element_size) == 0;
  }

  static bool is_outside(const Matrix& matrix, Band band, Index i, Index j) {
    return i >= matrix.rows || i - j < band.lowest || i - j > band.highest;
  }

  static void for_each_element(const Matrix& matrix, auto visit) {
    for (Index j = 0; j < matrix.cols; ++j) {
      for (Index i = 0; i < matrix.ld; ++i) visit(i, j);
    }
  }

  std::string name_;
  gpublas::problems::SolverProblem problem_;
  bool ran_on_gpu_ = false;
  int rejections_ = 0;
};

}  // namespace lapack
