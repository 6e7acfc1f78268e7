#include "host/host_blas.h"

#include <cstdio>

namespace gpublas::host {
namespace {

// Null also where the name leads to a copy of gpublas, as it does in a library that is linked to us.
void* foreign_symbol(const SharedLibrary& library, const char* name) {
  void* address = library.symbol(name);
  std::optional<SharedLibrary> owner = address != nullptr ? SharedLibrary::containing(address) : std::nullopt;
  if (!owner) return nullptr;
  const bool ours = owner->is_gpublas();
  owner->close();
  return ours ? nullptr : address;
}

template <class Result, class... Arguments>
Result invoke(void* function, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

const char* letter(Op op) { return std::array{"N", "T", "C", "R"}[ordinal(op)]; }

}  // namespace

HostBlas::HostBlas(const SharedLibrary& library)
    : conjugates_(library.symbol("openblas_get_config") != nullptr), path_(library.path()) {
  for (std::size_t routine = 0; routine < kRoutines; ++routine) {
    const std::size_t precisions = static_cast<Routine>(routine) == Routine::gemm ? kPrecisions : 1;
    for (std::size_t precision = 0; precision < precisions; ++precision) {
      std::array<char, 32> name{};
      std::snprintf(name.data(), name.size(), "%s_",
                    routine_name(static_cast<Routine>(routine), static_cast<Precision>(precision)).data());
      functions_[routine][precision] = foreign_symbol(library, name.data());
    }
  }
}

void HostBlas::run(const Call& call) const {
  void* f = function(call.routine, call.precision);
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
