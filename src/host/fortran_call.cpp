#include "host/fortran_call.h"

#include <cstdio>

namespace gpublas::host {
namespace {

template <class Result, class... Arguments>
Result invoke(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

const char* letter(Op op) { return std::array{"N", "T", "C", "R"}[ordinal(op)]; }

}  // namespace

std::array<char, 32> fortran_symbol(Routine routine, Precision precision) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "%s_", routine_name(routine, precision).data());
  return name;
}

void call_fortran(void* f, const Call& call) {
  const auto length = static_cast<int>(call.a.cols);
  const auto lda = static_cast<int>(call.a.ld);
  const auto ldb = static_cast<int>(call.b.ld);
  const auto ldc = static_cast<int>(call.c.ld);
  switch (call.routine) {
    case Routine::gemm: {
      const auto m = static_cast<int>(call.c.rows);
      const auto n = static_cast<int>(call.c.cols);
      const auto k = static_cast<int>(call.depth());
      constexpr std::size_t kHiddenLength = 1;
      invoke<void>(f, letter(call.op_a), letter(call.op_b), &m, &n, &k, call.alpha.data(), call.a.data, &lda,
                   call.b.data, &ldb, call.beta.data(), call.c.data, &ldc, kHiddenLength, kHiddenLength);
      break;
    }
    case Routine::axpy: invoke<void>(f, &length, call.alpha.data(), call.a.data, &lda, call.c.data, &ldc); break;
    case Routine::dot: call.c.at<float>(0, 0) = invoke<float>(f, &length, call.a.data, &lda, call.b.data, &ldb); break;
    case Routine::nrm2: call.c.at<float>(0, 0) = invoke<float>(f, &length, call.a.data, &lda); break;
    case Routine::iamax: call.c.at<Index>(0, 0) = invoke<int>(f, &length, call.a.data, &lda); break;
  }
}

}  // namespace gpublas::host
