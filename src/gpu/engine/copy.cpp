#include "gpu/engine/copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace gpublas::gpu {
namespace {

constexpr Index kLine = 64;
constexpr Index kAhead = 8192;

// How far ahead to prefetch. The hardware's prefetcher stops at each page and cannot guess the next column.
Index lookahead(const Matrix& matrix) {
  const Index column = matrix.rows * matrix.element_size;
  if (matrix.contiguous() || column > 2 * kAhead) return kAhead;
  return ceil_div(kAhead, column) * matrix.ld * matrix.element_size;
}

void copy_bytes(const std::byte* from, std::byte* to, Index bytes) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

#ifdef __x86_64__
// Streaming stores skip the read of the target, and keep it out of this core's cache, from which DMA reads slowly.
[[gnu::target("avx")]] void stream_columns(const Matrix& from, const Matrix& to) {
  const Index bytes = from.rows * from.element_size;
  const Index from_ahead = lookahead(from);
  const Index to_ahead = lookahead(to);
  for (Index col = 0; col < from.cols; ++col) {
    const std::byte* source = from.address(0, col);
    std::byte* target = to.address(0, col);
    const Index head = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(target) % kLine);
    const Index tail = (bytes - head) % kLine;
    // Lines shared with the neighbouring data take ordinary stores, which have to read them.
    if (head != 0) __builtin_prefetch(target + to_ahead, 1);
    if (tail != 0) __builtin_prefetch(target + to_ahead + bytes - 1, 1);
    __builtin_prefetch(source + from_ahead, 0, 2);
    copy_bytes(source, target, head);
    for (Index i = head; i < bytes - tail; i += kLine) {
      __builtin_prefetch(source + i + from_ahead + kLine - 1, 0, 2);
      const auto* in = reinterpret_cast<const __m256i*>(source + i);
      auto* out = reinterpret_cast<__m256i*>(target + i);
      _mm256_stream_si256(out, _mm256_loadu_si256(in));
      _mm256_stream_si256(out + 1, _mm256_loadu_si256(in + 1));
    }
    copy_bytes(source + bytes - tail, target + bytes - tail, tail);
  }
  _mm_sfence();
}
#endif

// A fixed size turns each copy into one move, for strided vectors.
template <Index Bytes>
void copy_tiny_columns(Matrix from, Matrix to) {
  for (Index col = 0; col < from.cols; ++col) copy_bytes(from.address(0, col), to.address(0, col), Bytes);
}

void copy_columns(const Matrix& from, const Matrix& to) {
  const Index bytes = from.rows * from.element_size;
#ifdef __x86_64__
  if (bytes >= 4 * kLine && __builtin_cpu_supports("avx")) return stream_columns(from, to);
#endif
  if (bytes == 4) return copy_tiny_columns<4>(from, to);
  if (bytes == 8) return copy_tiny_columns<8>(from, to);
  if (bytes == 16) return copy_tiny_columns<16>(from, to);
  for (Index col = 0; col < from.cols; ++col) copy_bytes(from.address(0, col), to.address(0, col), bytes);
}

template <class T, class Scale>
void add_columns(const Matrix& from, const Matrix& to, Scale scale) {
  constexpr Index kPerLine = kLine / sizeof(T);
  constexpr Index kBatch = 8 * kPerLine;
  const Index from_ahead = lookahead(from);
  const Index to_ahead = lookahead(to);
  for (Index col = 0; col < from.cols; ++col) {
    const T* source = &from.at<T>(0, col);
    T* target = &to.at<T>(0, col);
    for (Index first = 0; first < from.rows; first += kBatch) {
      const Index end = std::min(first + kBatch, from.rows);
      for (Index row = first; row < end; row += kPerLine) {
        __builtin_prefetch(from.address(row, col) + from_ahead, 0, 2);
        __builtin_prefetch(to.address(row, col) + to_ahead, 1, 2);
      }
      for (Index row = first; row < end; ++row) target[row] = source[row] + scale(target[row]);
    }
  }
}

Matrix as_one_column(const Matrix& matrix) {
  const Index elements = matrix.rows * matrix.cols;
  return {matrix.data, elements, 1, elements, matrix.element_size};
}

void copy_rectangle(const Matrix& from, const Matrix& to, const Merge& merge) {
  if (from.bytes() == 0) return;
  const bool flat = from.contiguous() && to.contiguous();
  const Matrix source = flat ? as_one_column(from) : from;
  const Matrix target = flat ? as_one_column(to) : to;
  if (merge.keep.is_zero(merge.precision)) return copy_columns(source, target);
  with_type(merge.precision, [&]<class T>(T) {
    const T factor = merge.keep.as<T>();
    // A complex product with a real number would turn an infinite part into NaN.
    if (std::imag(factor) == 0)
      return add_columns<T>(source, target, [real = std::real(factor)](T old) { return old * real; });
    add_columns<T>(source, target, [factor](T old) { return multiply(factor, old); });
  });
}

}  // namespace

void copy_block(const Matrix& from, const Matrix& to, Band band, const Merge& merge) {
  if (band.surrounds(from.whole())) return copy_rectangle(from, to, merge);
  const auto copy = [&](Range rows, Range cols) {
    copy_rectangle(from.block({rows, cols}), to.block({rows, cols}), merge);
  };
  const auto rows_of = [&](Index col) { return trim({{0, from.rows}, {col, col + 1}}, band).rows; };
  // The rows that all the columns have go first, in one sweep.
  const Range shared = rows_of(0).within(rows_of(from.cols - 1));
  copy(shared, {0, from.cols});
  for (Index col = 0; col < from.cols; ++col) {
    const Range rows = rows_of(col);
    copy(Range{0, shared.begin}.within(rows), {col, col + 1});
    copy(Range{shared.end, from.rows}.within(rows), {col, col + 1});
    if (!merge.real_diagonal) continue;
    for (const Index row : {col + band.lowest, col + band.highest}) {
      const Index half = to.element_size / 2;
      if (rows.contains({row, row + 1})) std::fill_n(to.address(row, col) + half, half, std::byte{});
    }
  }
}

}  // namespace gpublas::gpu
