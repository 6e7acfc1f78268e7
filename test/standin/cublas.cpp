// cuBLAS's routines on the built-in kernels. Every argument is an integer or an address, so one variadic function can
// take any routine's, as its description says.
#include <atomic>
#include <cstdarg>
#include <cstdlib>
#include <string_view>

#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "standin/standin.h"

namespace {

using namespace gpublas;

constexpr int kExecutionFailed = 13;
constinit std::atomic<bool> torn_down{false};

// Its address is the handle.
struct Handle {
  CUstream stream;
};
constinit std::array<Handle, 64> handles{};

struct Arguments {
  Call call;
  Index m = 0, n = 0, k = 0, count = 1;
  std::array<Index, kRoles.size()> strides{};
};

Scalar scalar_at(const void* address, Precision precision, bool is_real) {
  return with_type(precision, [&]<class T>(T) {
    return Scalar(is_real ? T(*static_cast<const Real<T>*>(address)) : *static_cast<const T*>(address));
  });
}

// Letters: T and U the two transposes; u, s, d triangle, side, diagonal; m, n, k sizes; p, q alpha and beta, and P, Q
// the same as reals; a, b, c an address and its leading dimension; B, C an address alone; + a stride; # a count.
Arguments parse(Call call, std::string_view letters, va_list list) {
  Arguments all{call};
  std::size_t strides = 0;
  for (const char letter : letters) {
    void* address = va_arg(list, void*);
    const auto number = reinterpret_cast<Index>(address);
    const bool is_set = static_cast<int>(number) != 0;
    switch (letter) {
      case 'T': call.op_a = static_cast<Op>(number); break;
      case 'U': call.op_b = static_cast<Op>(number); break;
      case 'u': call.uplo = is_set ? Uplo::upper : Uplo::lower; break;
      case 's': call.side = is_set ? Side::right : Side::left; break;
      case 'd': call.diag = is_set ? Diag::unit : Diag::stored; break;
      case 'm': all.m = number; break;
      case 'n': all.n = number; break;
      case 'k': all.k = number; break;
      case 'p':
      case 'P': call.alpha = scalar_at(address, call.precision, letter == 'P'); break;
      case 'q':
      case 'Q': call.beta = scalar_at(address, call.precision, letter == 'Q'); break;
      case 'B': call.b.point_at(address); break;
      case 'C': call.c.point_at(address); break;
      case '+': all.strides[strides++] = number; break;
      case '#': all.count = number; break;
      default: call[kRoles[letter - 'a']].point_at(address); call[kRoles[letter - 'a']].ld = va_arg(list, Index);
    }
  }
  all.call = call;
  return all;
}

void give_shapes(Call& call, Index m, Index n, Index k) {
  using enum Routine;
  const auto shape = [](Index rows, Index cols, Op op = Op::none) { return stored(op, {0, rows}, {0, cols}); };
  const Index order = call.side == Side::left ? m : n;
  const auto shapes = [&]() -> std::array<Region, 3> {
    if (call.is_reduction()) return {shape(1, n), shape(1, call.b.data != nullptr ? n : 0), shape(1, 1)};
    if (level(call.routine) == 1) return {shape(1, n), shape(1, call.routine == rotm ? 5 : 0), shape(1, n)};
    if (call.routine >= syrk && call.routine <= her2k)
      return {shape(n, k, call.op_a), shape(n, k, call.op_a), shape(n, n)};
    const bool turned = transposes(call.op_a);
    switch (call.routine) {
      case gemv: return {shape(m, n), shape(1, turned ? m : n), shape(1, turned ? n : m)};
      case symv: return {shape(n, n), shape(1, n), shape(1, n)};
      case trsv: return {shape(n, n), {}, shape(1, n)};
      case ger:
      case gerc: return {shape(1, m), shape(1, n), shape(m, n)};
      case gemm: return {shape(m, k, call.op_a), shape(k, n, call.op_b), shape(m, n)};
      default: return {shape(order, order), call.b.data != nullptr ? shape(m, n) : Region(), shape(m, n)};
    }
  }();
  for (const Role role : kRoles) {
    call[role].rows = shapes[ordinal(role)].rows.size();
    call[role].cols = shapes[ordinal(role)].cols.size();
    call[role].element_size = with_type(call.precision, [](auto zero) -> Index { return sizeof zero; });
  }
  if (call.a.data == nullptr) call.a = call.c;
  if (call.routine == syrk || call.routine == herk) call.b = call.a;
  if (call.routine == rotm) call.b.ld = 1;
  if (call.routine == ger || call.routine == gerc) call.beta = Scalar::one(call.precision);
}

int launch(const Handle& handle, Routine routine, Precision precision, std::string_view letters, va_list list) {
  // As the real one does, it sets up an exit handler when it first takes a path.
  static constinit std::array<std::atomic_flag, kRoutines * kPrecisions> taken{};
  if (!taken[ordinal(routine) * kPrecisions + ordinal(precision)].test_and_set()) std::atexit([] { torn_down = true; });
  if (standin::use(handle.stream) != CUDA_SUCCESS) return kExecutionFailed;
  auto [call, m, n, k, count, strides] = parse({.routine = routine, .precision = precision}, letters, list);
  give_shapes(call, m, n, k);
  cpu::limit_threads(1);
  for (Index i = 0; i < count; ++i) {
    for (const Role role : kRoles) {
      const Index bytes = role == Role::c && call.is_reduction() ? 1 : call[role].extent().size();
      standin::require(!call.has_array(role) || standin::is_on_device(call[role].data, bytes),
                       "an operand leaves device memory");
    }
    cpu::run(call);
    for (const Role role : kRoles) call[role].data += strides[ordinal(role)] * call[role].element_size;
  }
  standin::require(!torn_down, "cuBLAS was in use after its exit handlers had run");
  return 0;
}

int use(const Handle* handle) { return standin::use(handle->stream) == CUDA_SUCCESS ? 0 : kExecutionFailed; }

}  // namespace

#define KERNEL(name, routine, precision, letters)                                              \
  int cublas##name(const Handle* handle, ...) {                                                \
    va_list list;                                                                              \
    va_start(list, handle);                                                                    \
    const int status = launch(*handle, Routine::routine, Precision::precision, letters, list); \
    va_end(list);                                                                              \
    return status;                                                                             \
  }
#define PAIR(first, second, routine, letters, one, other) \
  KERNEL(first##_v2_64, routine, one, letters) KERNEL(second##_v2_64, routine, other, letters)
#define REAL(name, routine, letters) PAIR(S##name, D##name, routine, letters, s, d)
#define COMPLEX(name, routine, letters) PAIR(C##name, Z##name, routine, letters, c, z)
#define FOUR(name, letters) REAL(name, name, letters) COMPLEX(name, name, letters)

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

const char* cublasGetStatusString(int /*status*/) { return "stand-in error"; }
int cublasGetProperty(int which, int* value) {
  return *value = which != 0 ? 0 : std::getenv("STANDIN_CUDA_12") != nullptr ? 12 : 13, 0;
}
int cublasCreate_v2(Handle** handle) {
  static std::atomic<std::size_t> made{0};
  standin::await_kernel();
  return use(*handle = &handles.at(made++));
}
int cublasSetStream_v2(Handle* handle, CUstream stream) { return handle->stream = stream, use(handle); }
int cublasSetMathMode(Handle* handle) { return use(handle); }
int cublasSetPointerMode_v2(Handle* handle) { return use(handle); }

// clang-format off
FOUR(axpy, "npac") FOUR(scal, "npc") PAIR(Csscal, Zdscal, rscal, "nPc", c, z) FOUR(copy, "nac") FOUR(swap, "nac")
REAL(rot, rot, "nacPQ") PAIR(Csrot, Zdrot, rot, "nacPQ", c, z) REAL(rotm, rotm, "nacB")
REAL(dot, dot, "nabC") COMPLEX(dotu, dot, "nabC") COMPLEX(dotc, dotc, "nabC")
REAL(nrm2, nrm2, "naC") PAIR(Scnrm2, Dznrm2, nrm2, "naC", c, z)
REAL(asum, asum, "naC") PAIR(Scasum, Dzasum, asum, "naC", c, z)
PAIR(Isamax, Idamax, iamax, "naC", s, d) PAIR(Icamax, Izamax, iamax, "naC", c, z)
PAIR(Isamin, Idamin, iamin, "naC", s, d) PAIR(Icamin, Izamin, iamin, "naC", c, z)

FOUR(gemv, "Tmnpabqc") REAL(symv, symv, "unpabqc") COMPLEX(hemv, symv, "unpabqc") FOUR(trsv, "uTdnac")
REAL(ger, ger, "mnpabc") COMPLEX(geru, ger, "mnpabc") COMPLEX(gerc, gerc, "mnpabc")

FOUR(gemm, "TUmnkpabqc") FOUR(symm, "sumnpabqc") COMPLEX(hemm, hemm, "sumnpabqc")
FOUR(syrk, "uTnkpaqc") COMPLEX(herk, herk, "uTnkPaQc") FOUR(syr2k, "uTnkpabqc") COMPLEX(her2k, her2k, "uTnkpabQc")
FOUR(trmm, "suTdmnpacc") FOUR(trsm, "suTdmnpac")
KERNEL(SgemmStridedBatched_64, gemm, s, "TUmnkpa+b+qc+#") KERNEL(DgemmStridedBatched_64, gemm, d, "TUmnkpa+b+qc+#")
KERNEL(CgemmStridedBatched_64, gemm, c, "TUmnkpa+b+qc+#") KERNEL(ZgemmStridedBatched_64, gemm, z, "TUmnkpa+b+qc+#")
// clang-format on
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
