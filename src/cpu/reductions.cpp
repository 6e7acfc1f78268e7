// The Level 1 routines that return a number.
#include <algorithm>
#include <cmath>

#include "cpu/builtin.h"
#include "cpu/parallel.h"
#include "cpu/vector.h"

namespace gpublas::cpu {
namespace {

// Each vector lane sums at most a few hundred terms before its total moves to a wider type.
constexpr Index kBlockBytes = 32 << 10;

template <class T>
using WideSum = std::conditional_t<kComplex<T>, std::complex<Wider<T>>, Wider<T>>;

// Merges, in order, the results of of_block(range) over blocks of `block` elements. The blocks and the order of
// merging depend on the length alone, so the result is the same on any number of threads.
template <class OfBlock, class Merge>
[[gnu::noinline]] auto reduce(Index n, Index block, Index bytes, OfBlock of_block, Merge merge) {
  using Result = decltype(of_block(Range()));
  // Not inlined, so that its buffers are on the stack only once.
  const auto of_chunk = [&](Range chunk) __attribute__((noinline)) {
    Result result = of_block(Range{chunk.begin, std::min(chunk.begin + block, chunk.end)});
    for_each_step({chunk.begin + block, chunk.end}, block, [&](Range next) { result = merge(result, of_block(next)); });
    return result;
  };
  if (bytes <= 4 * kBlockBytes) return of_chunk({0, n});

  using Results = Buffer<Result, std::min<Index>(256 * sizeof(Result), 4096)>;
  const Index chunk = round_up(ceil_div(n, std::min(Results::kSize, bytes / kBlockBytes)), block);
  const Index chunks = ceil_div(n, chunk);
  Results results;
  const auto run_chunk = [&](Index i) { results.data()[i] = of_chunk({i * chunk, std::min((i + 1) * chunk, n)}); };
  // What fits in the caches keeps to the same threads; beyond that, faster threads take more.
  constexpr Index kCachedBytes = 64 << 20;
  if (bytes > kCachedBytes) {
    parallel_for(chunks, most_threads(), run_chunk);
  } else {
    parallel_ranges(chunks, 1, threads_for_bytes(bytes), [&](Range own) {
      for (Index i = own.begin; i < own.end; ++i) run_chunk(i);
    });
  }
  Result result = results.data()[0];
  for (Index i = 1; i < chunks; ++i) result = merge(result, results.data()[i]);
  return result;
}

// The sum of of_block() over contiguous blocks of one or two vectors.
template <class T, class OfBlock, class... Others>
auto sum_blocks(OfBlock of_block, Vector<T> x, Others... others) {
  const bool contiguous = ((x.step == 1) && ... && (others.step == 1));
  if (contiguous && x.bytes() <= kBlockBytes) return of_block(x, others...);
  const auto gathered = [&](Range block) {
    std::array<Buffer<T>, 1 + sizeof...(others)> buffers;
    return of_block(buffers.front().gather(x[block]), buffers.back().gather(others[block])...);
  };
  return reduce(x.size, contiguous ? kBlockBytes / Index{sizeof(T)} : Buffer<T>::kSize,
                (x.bytes() + ... + others.bytes()), gathered, std::plus());
}

// A float's square always fits in a double. Doubles far from 1 are first scaled by a power of two.
template <class T>
Wider<T> sum_of_squares(Vector<T> x) {
  const Kernels<Real<T>>& kernel = kernels<Real<T>>();
  const Index n = x.size * kParts<T>;
  double scale = 1;
  if constexpr (is_double(kPrecisionOf<T>)) {
    const double largest = kernel.largest_magnitude(n, x.reals());
    if (largest > 0x1p480) scale = 0x1p-544;
    if (largest < 0x1p-460) scale = 0x1p600;
  }
  const Wider<T> sum = kernel.wide_dot(n, x.reals(), x.reals(), scale);
  return scale == 1 ? sum : sum / scale / scale;
}

// Finds the first block with the best magnitude, and only then its place in that block.
template <class T>
[[gnu::noinline]] Index position_of_extreme(Vector<T> x, bool largest) {
  struct Best {
    Real<T> magnitude;
    Index block;
  };
  // As in Netlib, nothing beats a NaN in first place, and a NaN elsewhere beats nothing.
  if (std::isnan(magnitude(x[0]))) return 1;
  const auto extreme = largest ? kernels<T>().largest_magnitude : kernels<T>().smallest_magnitude;
  const auto of_block = [&](Range block) {
    Buffer<T> buffer;
    return Best{extreme(block.size(), buffer.gather(x[block]).data), block.begin};
  };
  const auto better = [largest](Best first, Best later) {
    return (largest ? later.magnitude > first.magnitude : later.magnitude < first.magnitude) ? later : first;
  };
  const Best best = reduce(x.size, Buffer<T>::kSize, x.bytes(), of_block, better);
  constexpr Index kStride = 64;
  Index i = best.block;
  while (i + kStride < x.size && of_block({i, i + kStride}).magnitude != best.magnitude) i += kStride;
  while (i + 1 < x.size && magnitude(x[i]) != best.magnitude) ++i;
  return i + 1;
}

template <class T>
[[gnu::flatten, gnu::noinline]] void reduction(const Call& call) {
  const auto x = Vector<T>::of(call.a);
  const auto y = Vector<T>::of(call.b);
  const auto products = [conjugate = call.routine == Routine::dotc](Vector<T> p, Vector<T> q) {
    return WideSum<T>(dot(p, conjugate, q));
  };
  const auto wide_products = [](Vector<T> p, Vector<T> q) {
    return kernels<T>().wide_dot(p.size, p.reals(), q.reals(), 1);
  };
  const auto magnitudes = [](Vector<T> p) -> Wider<T> {
    return kernels<T>().sum_magnitudes(p.size * kParts<T>, p.reals());
  };
  const auto squares = [](Vector<T> p) { return sum_of_squares(p); };
  switch (call.routine) {
    case Routine::dot:
    case Routine::dotc: call.c.at<T>(0, 0) = static_cast<T>(sum_blocks(products, x, y)); break;
    case Routine::dsdot:
      if constexpr (std::is_same_v<T, float>) call.c.at<double>(0, 0) = sum_blocks(wide_products, x, y);
      break;
    case Routine::nrm2: call.c.at<Real<T>>(0, 0) = static_cast<Real<T>>(std::sqrt(sum_blocks(squares, x))); break;
    case Routine::asum: call.c.at<Real<T>>(0, 0) = static_cast<Real<T>>(sum_blocks(magnitudes, x)); break;
    default: call.c.at<Index>(0, 0) = position_of_extreme(x, call.routine == Routine::iamax);
  }
}

}  // namespace

void run_reduction(const Call& call) {
  with_type(call.precision, [&]<class T>(T) { reduction<T>(call); });
}

}  // namespace gpublas::cpu
