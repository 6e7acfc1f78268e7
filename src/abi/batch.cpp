// Many products in one call, with the arguments of oneMKL's routines.
#include <numeric>

#include "abi/entry.h"
#include "abi/gemm.h"
#include "abi/submit.h"

namespace gpublas::abi {
namespace {

// `count` products like `model`, where operands(i) gives the i-th a, b and c. They may be all that the call has.
template <class T, class Operands>
void submit_group(const Caller& caller, Call model, Index count, bool is_whole_call, Operands operands) {
  route::Replay* replay = caller.bind(model);
  const auto product = [&](Index i) {
    const auto [a, b, c] = operands(i);
    Call call = model;
    call.a.point_at(caller.row_major() ? b : a);
    call.b.point_at(caller.row_major() ? a : b);
    call.c.point_at(c);
    return call;
  };
  if (has_product<T>(model)) return route::dispatch_batch(count, std::cref(product), is_whole_call ? replay : nullptr);
  for (Index i = 0; i < count && has_output(model); ++i) route::scale_output(product(i));
}

inline char option_at(const char* letters, Index i) { return decode(letters + i); }
inline char option_at(const CBLAS_TRANSPOSE* options, Index i) { return decode(options[i]); }

template <class T, class Option, class Integer, class Element>
void gemm_batch(Caller caller, const Option* transa, const Option* transb, const Integer* m, const Integer* n,
                const Integer* k, In alpha, const Element* const* a, const Integer* lda, const Element* const* b,
                const Integer* ldb, In beta, Element* const* c, const Integer* ldc, Index groups,
                const Integer* group_size) {
  const auto model = [&](Index group) {
    return decode_gemm<T>(caller, kGemmPositions, option_at(transa, group), option_at(transb, group), m[group],
                          n[group], k[group], static_cast<const T*>(alpha) + group, nullptr, lda[group], nullptr,
                          ldb[group], static_cast<const T*>(beta) + group, nullptr, ldc[group]);
  };
  // A bad argument in any group leaves the outputs of all untouched.
  double total_weight = 0;
  for (Index group = 0; group < groups; ++group) {
    total_weight += route::weight(model(group)) * static_cast<double>(group_size[group]);
    caller.size(15, group_size[group]);
  }
  if (!caller.size(14, groups).passed()) return;
  if (groups > 1) {
    Call first = model(0);
    const Index count = std::accumulate(group_size, group_size + groups, Index{0});
    if (route::Replay* replay = caller.bind(first); route::replay_unrouted(first, count, total_weight, replay)) return;
  }
  for (Index group = 0, first = 0; group < groups; first += group_size[group++]) {
    submit_group<T>(caller, model(group), group_size[group], groups == 1, [&](Index i) {
      return std::array<In, 3>{a[first + i], b[first + i], c[first + i]};
    });
  }
}

template <class T>
void gemm_batch_strided(Caller caller, char transa, char transb, Index m, Index n, Index k, In alpha, In a, Index lda,
                        Index stridea, In b, Index ldb, Index strideb, In beta, Out c, Index ldc, Index stridec,
                        Index count) {
  const Call model =
      decode_gemm<T>(caller, {.ldb = 11, .ldc = 15}, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  const bool outputs_apart = count <= 1 || m == 0 || n == 0 || stridec >= (model.c.cols - 1) * ldc + model.c.rows;
  if (!caller.size(9, stridea).size(12, strideb).require(16, outputs_apart).size(17, count).passed()) return;
  submit_group<T>(caller, model, count, true, [=](Index i) {
    const auto at = [i](In first, Index stride) -> In { return static_cast<const T*>(first) + i * stride; };
    return std::array{at(a, stridea), at(b, strideb), at(c, stridec)};
  });
}

}  // namespace
}  // namespace gpublas::abi

using namespace gpublas::abi;
using gpublas::Naming;

#include "routines/batch_entries.inc"
