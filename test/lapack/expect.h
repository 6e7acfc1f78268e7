// What the LAPACK suites ask of every call.
#pragma once

#include <limits>

#include "blas/suite.h"
#include "cli/problems/arrays.h"
#include "lapack/problem.h"
#include "support/openblas.h"

#include "support/cmocka.h"

namespace lapack {

using gpublas::problems::Array;
using gpublas::problems::Vector;

// The tests in the files of these names. Each returns the count of failures.
int test_drivers();
int test_pivoted_cholesky();
int test_sylvester();

inline bool on_real_gpu() { return suite::many_tiles() > 1000; }
// Several of cuSOLVER's blocks, or about what the simulated device holds.
inline int middling() { return on_real_gpu() ? 700 : 70; }
inline int modest() { return on_real_gpu() ? 300 : 19; }
inline std::string at_order(const char* routine, int order, const char* options = "") {
  return routine + (":" + std::to_string(order)) + options;
}

template <class T>
void expect_right(const Problem<T>& problem, int info) {
  const double residual = problem.residual();
  if (info != 0 || !(residual < gpublas::problems::kMostResidual) || !problem.keeps_the_rest())
    fail_msg("%s: info %d, residual %g, on the GPU %d", problem.name(), info, residual, problem.ran_on_gpu());
}

template <class T>
void expect_right_in_place(Problem<T>& problem, Naming naming = Naming::plain) {
  expect_right(problem, problem.run(naming));
  if (problem.ran_on_gpu() != suite::on_gpu()) fail_msg("%s ran in the wrong place", problem.name());
  if (problem.rejections() > 0) fail_msg("%s was rejected", problem.name());
}

inline const char* named_host() {
  const char* path = std::getenv("GPUBLAS_CPU_BLAS");
  return path != nullptr ? path : "";
}

// The host is the oracle: the library in GPUBLAS_CPU_BLAS, or else OpenBLAS.
inline void* function_of_host(const SolverCall& call) {
  const auto name = gpublas::host::fortran_symbol(call.routine, call.precision);
  if (*named_host() == '\0') return reinterpret_cast<void*>(support::openblas_function<void()>(name.data()));
  void* library = dlopen(named_host(), RTLD_LAZY | RTLD_LOCAL);
  assert_non_null(library);
  return dlsym(library, name.data());
}

// It calls some of our routines, which must not judge themselves.
inline void run_openblas(const SolverCall& call) {
  const gpublas_mode mode = gpublas_get_mode();
  gpublas_set_mode(GPUBLAS_MODE_CPU);
  gpublas::host::call_fortran(function_of_host(call), call);
  gpublas_set_mode(mode);
}

template <class T>
int info_of_openblas(const Problem<T>& problem, const SolverCall& call) {
  run_openblas(call);
  problem.restore();
  return call.info();
}

template <class T>
void expect_verdict_of_openblas(Problem<T>& problem) {
  const int verdict = info_of_openblas(problem, problem.call());
  if (problem.run() != verdict || problem.ran_on_gpu() || !problem.keeps_the_rest()) fail_msg("%s", problem.name());
}

template <class T>
Vector column_of(const Problem<T>& problem, const char* array) {
  const Operand operand = problem.operand(array);
  if (operand.element != gpublas::Element::integer) return Array(problem.call(), array).column();
  const int* first = &operand.matrix.at<int>(0, 0);
  return {first, first + operand.matrix.rows};
}

// The output `array` of OpenBLAS's own routine. The input is put back.
template <class T>
Vector from_openblas(const Problem<T>& problem, const char* array) {
  run_openblas(problem.call());
  Vector values = column_of(problem, array);
  problem.restore();
  return values;
}

}  // namespace lapack
