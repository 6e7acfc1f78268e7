// A fragment is 16 lines of a factor by one chunk of terms, spread over a warp as the tensor cores want it. Lines and
// terms are dealt to the lanes in an order that allows wide loads; both factors use the same.
#pragma once

#include "gpu/kernels/split/hopper.cuh"
#include "gpu/kernels/split/product.h"

namespace gpublas::gpu::split {

inline constexpr int kFragmentLines = 16;
inline constexpr int kHalves = kChunk / 16;

// A lane holds 2 lines by 4 terms of each half of the chunk.
__device__ inline int first_line() { return threadIdx.x % hopper::kWarp / 4 * 2; }
__device__ inline int first_term() { return threadIdx.x % 4 * 4; }

// How those eight numbers lie in memory.
enum class Storage {
  along_terms,
  along_lines,
  complex_along_lines,  // each pair of terms is a complex number
  complex_expanded,     // each 2 x 2 block is one, as [re -im; im re]
};

template <Storage S>
class Reader {
 public:
  static constexpr int kWidth = S == Storage::along_terms || S == Storage::complex_along_lines ? 4 : 2;
  static constexpr int kLoads = S == Storage::along_lines ? 4 : 2;
  struct alignas(4 * kWidth) Run {
    float at[kWidth];
  };
  struct Fragment {
    Run runs[kHalves][kLoads];
  };

  __device__ Reader(const Factor& factor, int line, int terms)
      : step_(S == Storage::along_terms ? factor.line_step : factor.term_step),
        lines_left_(factor.lines - line - first_line()),
        terms_left_(terms - first_term()),
        sign_(factor.is_conjugated ? -1 : 1) {
    next_ = factor.data + blockIdx.y * factor.batch_step +
            (line + first_line()) / (S == Storage::complex_expanded ? 2 : 1) * factor.line_step +
            offset_of(first_term());
    const bool is_aligned = reinterpret_cast<size_t>(next_) % sizeof(Run) == 0 && step_ % kWidth == 0;
    is_plain_ = is_aligned && lines_left_ >= 2;
  }

  // What lies outside the factor is zero.
  __device__ void read_next(Fragment& fragment) {
    if (is_plain_ && terms_left_ >= 16 * (kHalves - 1) + 4) {
      for_each_run(fragment, [](Run& run, const float* from, int, int) {
        if constexpr (kWidth == 4) reinterpret_cast<float4&>(run) = __ldg(reinterpret_cast<const float4*>(from));
        if constexpr (kWidth == 2) reinterpret_cast<float2&>(run) = __ldg(reinterpret_cast<const float2*>(from));
      });
    } else {
      for_each_run(fragment, [this](Run& run, const float* from, int line, int term) {
#pragma unroll
        for (int i = 0; i < kWidth; ++i) {
          const int across = S == Storage::along_lines ? i : S == Storage::complex_along_lines ? i / 2 : 0;
          const bool exists = line + across < lines_left_ && term + (S == Storage::along_terms ? i : 0) < terms_left_;
          run.at[i] = exists ? __ldg(from + i) : 0;
        }
      });
    }
    next_ += offset_of(kChunk);
    terms_left_ -= kChunk;
  }

  // Terms 2 * pair and 2 * pair + 1 of one of the lane's lines.
  __device__ float2 get(const Fragment& fragment, int half, int pair, int line) const {
    const Run* runs = fragment.runs[half];
    if constexpr (S == Storage::along_terms) return {runs[line].at[2 * pair], runs[line].at[2 * pair + 1]};
    if constexpr (S == Storage::along_lines) return {runs[2 * pair].at[line], runs[2 * pair + 1].at[line]};
    if constexpr (S == Storage::complex_along_lines)
      return {runs[pair].at[2 * line], sign_ * runs[pair].at[2 * line + 1]};
    const float re = runs[pair].at[0], im = sign_ * runs[pair].at[1];
    return line == 0 ? float2{re, -im} : float2{im, re};
  }

 private:
  __device__ long long offset_of(int term) const {
    return S == Storage::along_terms ? term : (S == Storage::along_lines ? term : term / 2) * step_;
  }

  template <class Visit>
  __device__ void for_each_run(Fragment& fragment, Visit visit) const {
#pragma unroll
    for (int i = 0; i < kHalves * kLoads; ++i) {
      const int half = i / kLoads, load = i % kLoads, line = S == Storage::along_terms ? load : 0;
      const int term = 16 * half + (S == Storage::along_terms ? 0 : load * 4 / kLoads);
      visit(fragment.runs[half][load], next_ + line * step_ + offset_of(term), line, term);
    }
  }

  const float* next_;
  long long step_;
  int lines_left_, terms_left_;
  float sign_;
  bool is_plain_;
};

// Two neighbouring terms in each word, by half, piece, and then 2 * pair + line.
using Words = unsigned[kHalves][kPieces][4];

// Cuts floats into three bfloat16 numbers whose sum is exact, and notes those for which that fails.
class Splitter {
 public:
  __device__ void split(float2 rest, unsigned& high, unsigned& middle, unsigned& low) {
    high = take_leading(rest);
    middle = take_leading(rest);
    low = __byte_perm(__float_as_uint(rest.x), __float_as_uint(rest.y), 0x7632);
    rests_ |= __float_as_uint(rest.x) | __float_as_uint(rest.y);
    // Less one, so that zeros count as large.
    least_ = __viaddmin_u16x2(high & 0x7FFF7FFF, 0xFFFFFFFF, least_);
  }

  // Inf, NaN and what rounds to Inf leave a NaN as their rest. From 2^-102 up, no piece is subnormal.
  __device__ bool has_failed() const {
    constexpr unsigned kLeast = ((127 - 102) << 7) - 1;
    return (rests_ & 0xFFFF) != 0 || min(least_ & 0xFFFF, least_ >> 16) < kLeast;
  }

 private:
  static __device__ unsigned take_leading(float2& rest) {
    const unsigned halves = hopper::round_pair(rest);
    rest.x -= __uint_as_float(halves << 16);
    rest.y -= __uint_as_float(halves & 0xFFFF0000);
    return halves;
  }

  unsigned rests_ = 0, least_ = ~0U;
};

// For ordinary arithmetic: the first two words are the terms themselves.
struct Unsplit {
  __device__ void split(float2 pair, unsigned& first, unsigned& second, unsigned& unused) {
    first = __float_as_uint(pair.x);
    second = __float_as_uint(pair.y);
    unused = 0;
  }
};

template <Storage S, class Method>
__device__ void make_words(const Reader<S>& reader, const typename Reader<S>::Fragment& fragment, Method& method,
                           Words& words) {
#pragma unroll
  for (int i = 0; i < 4 * kHalves; ++i) {
    auto& own = words[i / 4];
    method.split(reader.get(fragment, i / 4, i % 4 / 2, i % 2), own[0][i % 4], own[1][i % 4], own[2][i % 4]);
  }
}

}  // namespace gpublas::gpu::split
