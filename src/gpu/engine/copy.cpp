#include "gpu/engine/copy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "gpu/exceptions/non_finite.h"
#include "gpu/read_pattern.h"
#include "os/machine.h"

namespace gpublas::gpu {
namespace {

// Up to kWays runs of bytes, evenly spaced on each side.
struct Bundle {
  const std::byte* from;
  std::byte* to;
  Index from_pitch, to_pitch;
  Index bytes;
  Index ways;
  bool of_columns;  // the next bundle then follows at the same pitch

  // What to prefetch at this offset in a run. The hardware stops at each page, and cannot guess the next column.
  [[nodiscard]] Index ahead(Index offset, Index pitch) const {
    offset += std::min(bytes, kAhead);
    return offset < bytes || !of_columns ? offset : offset - bytes + ways * pitch;
  }
};

template <class Visit>
void for_each_bundle(const Matrix& from, const Matrix& to, Visit visit) {
  constexpr Index kLeastPart = 1024;
  const Index bytes = from.rows * from.element_size;
  const Index from_pitch = from.ld * from.element_size, to_pitch = to.ld * to.element_size;
  Index col = 0;
  for (; col + kWays <= from.cols; col += kWays)
    visit(Bundle{from.address(0, col), to.address(0, col), from_pitch, to_pitch, bytes, kWays, true});
  const Index part = bytes >= kWays * kLeastPart ? bytes / kWays / kLine * kLine : 0;
  for (const Index parted = kWays * part; col < from.cols; ++col) {
    if (part > 0) visit(Bundle{from.address(0, col), to.address(0, col), part, part, part, kWays, false});
    visit(Bundle{from.address(0, col) + parted, to.address(0, col) + parted, from_pitch, to_pitch, bytes - parted, 1,
                 true});
  }
}

void copy_bytes(const void* from, void* to, Index bytes) { std::memcpy(to, from, static_cast<std::size_t>(bytes)); }

#ifdef __x86_64__
// Streaming stores skip the read of the target, and keep it out of this core's cache, from which DMA reads slowly.
// Lines shared with the neighbouring data take ordinary stores, which have to read them.
// If it `Tests` the numbers on their way, which costs no time, true means that all are finite.
template <bool Tests, bool Caches>
[[gnu::target("avx")]] bool stream(const Bundle runs, Precision precision) {
  // The high half of a double that is not finite has a float's whole exponent set too.
  const __m256 exponents =
      _mm256_castsi256_ps(_mm256_set1_epi64x(is_double(precision) ? 0x7F80000000000000 : 0x7F8000007F800000));
  const __m256 infinity = _mm256_set1_ps(HUGE_VALF);
  __m256 found = _mm256_setzero_ps();
  std::array<Index, kWays> heads{};
  Index streamed = runs.bytes;
  for (Index way = 0; way < runs.ways; ++way) {
    std::byte* target = runs.to + way * runs.to_pitch;
    heads[way] = std::min(runs.bytes, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(target) % kLine));
    streamed = std::min(streamed, (runs.bytes - heads[way]) / kLine * kLine);
    if (heads[way] != 0) __builtin_prefetch(target, 1);
    if (heads[way] + streamed != runs.bytes) __builtin_prefetch(target + runs.bytes - 1, 1);
  }
  for (Index offset = 0; offset < streamed; offset += kLine) {
    const Index ahead = runs.ahead(offset, runs.from_pitch);
    for (Index way = 0; way < runs.ways; ++way) {
      const std::byte* source = runs.from + way * runs.from_pitch;
      __builtin_prefetch(source + ahead, 0, 2);
      const auto* in = reinterpret_cast<const __m256i*>(source + heads[way] + offset);
      auto* out = reinterpret_cast<__m256i*>(runs.to + way * runs.to_pitch + heads[way] + offset);
      const __m256i first = _mm256_loadu_si256(in), second = _mm256_loadu_si256(in + 1);
      Caches ? _mm256_store_si256(out, first) : _mm256_stream_si256(out, first);
      Caches ? _mm256_store_si256(out + 1, second) : _mm256_stream_si256(out + 1, second);
      if constexpr (Tests) {
        const __m256 most = _mm256_max_ps(_mm256_and_ps(_mm256_castsi256_ps(first), exponents),
                                          _mm256_and_ps(_mm256_castsi256_ps(second), exponents));
        found = _mm256_or_ps(found, _mm256_cmp_ps(most, infinity, _CMP_EQ_OQ));
      }
    }
  }
  bool is_finite = Tests && _mm256_movemask_ps(found) == 0;
  for (Index way = 0; way < runs.ways; ++way) {
    const std::byte* source = runs.from + way * runs.from_pitch;
    std::byte* target = runs.to + way * runs.to_pitch;
    const Index end = heads[way] + streamed;
    copy_bytes(source, target, heads[way]);
    copy_bytes(source + end, target + end, runs.bytes - end);
    is_finite = is_finite && heads[way] % (is_double(precision) ? 8 : 4) == 0 &&
                specials_in(source, heads[way], precision) == 0 &&
                specials_in(source + end, runs.bytes - end, precision) == 0;
  }
  return is_finite;
}
#endif

// A fixed size turns each copy into one move, for strided vectors.
template <Index Bytes>
void copy_tiny_columns(Matrix from, Matrix to) {
  for (Index col = 0; col < from.cols; ++col) copy_bytes(from.address(0, col), to.address(0, col), Bytes);
}

void copy_plainly(const Matrix& from, const Matrix& to) {
  const Index bytes = from.rows * from.element_size;
  if (bytes == 4) return copy_tiny_columns<4>(from, to);
  if (bytes == 8) return copy_tiny_columns<8>(from, to);
  if (bytes == 16) return copy_tiny_columns<16>(from, to);
  for (Index col = 0; col < from.cols; ++col) copy_bytes(from.address(0, col), to.address(0, col), bytes);
}

bool copy_columns(const Matrix& from, const Matrix& to, [[maybe_unused]] const Merge& merge) {
#ifdef __x86_64__
  if (from.rows * from.element_size >= 4 * kLine && __builtin_cpu_supports("avx")) {
    bool is_finite = true;
    const auto copy = merge.stays_in_cache  ? stream<true, true>
                      : merge.tests_numbers ? stream<true, false>
                                            : stream<false, false>;
    for_each_bundle(from, to, [&](const Bundle& runs) { is_finite &= copy(runs, merge.precision); });
    _mm_sfence();
    return is_finite;
  }
#endif
  copy_plainly(from, to);
  return false;
}

// to = from + keep * to, on one number or a vector of them.
template <class Numbers, class R>
void add_one(const std::byte* from, std::byte* to, R keep) {
  Numbers sum, old;
  copy_bytes(from, &sum, sizeof sum);
  copy_bytes(to, &old, sizeof old);
  sum += keep * old;
  copy_bytes(&sum, to, sizeof sum);
}

template <class R>
void add(const Bundle runs, R keep) {
  constexpr Index kVector = 16;
  typedef R Vector __attribute__((vector_size(kVector)));
  const Index whole_lines = runs.bytes / kLine * kLine;
  for (Index offset = 0; offset < whole_lines; offset += kLine) {
    const Index from_ahead = runs.ahead(offset, runs.from_pitch), to_ahead = runs.ahead(offset, runs.to_pitch);
    for (Index way = 0; way < runs.ways; ++way) {
      const std::byte* source = runs.from + way * runs.from_pitch;
      std::byte* target = runs.to + way * runs.to_pitch;
      __builtin_prefetch(source + from_ahead, 0, 2);
      __builtin_prefetch(target + to_ahead, 1, 2);
      for (Index i = 0; i < kLine; i += kVector) add_one<Vector>(source + offset + i, target + offset + i, keep);
    }
  }
  for (Index way = 0; way < runs.ways; ++way) {
    for (Index i = whole_lines; i < runs.bytes; i += Index{sizeof(R)})
      add_one<R>(runs.from + way * runs.from_pitch + i, runs.to + way * runs.to_pitch + i, keep);
  }
}

template <class T>
void add_columns(const Matrix& from, const Matrix& to, T keep) {
  // A complex product with a real number would turn an infinite part into NaN.
  if (std::imag(keep) == 0)
    return for_each_bundle(from, to, [keep](const Bundle& runs) { add(runs, std::real(keep)); });
  for (Index col = 0; col < from.cols; ++col) {
    const T* source = &from.at<T>(0, col);
    T* target = &to.at<T>(0, col);
    for (Index row = 0; row < from.rows; ++row) target[row] = source[row] + multiply(keep, target[row]);
  }
}

Matrix as_one_column(const Matrix& matrix) {
  const Index elements = matrix.rows * matrix.cols;
  return {matrix.data, elements, 1, elements, matrix.element_size};
}

bool copy_rectangle(const Matrix& from, const Matrix& to, const Merge& merge) {
  if (from.bytes() == 0) return true;
  const bool flat = from.contiguous() && to.contiguous();
  const Matrix source = flat ? as_one_column(from) : from;
  const Matrix target = flat ? as_one_column(to) : to;
  if (merge.keep.is_zero(merge.precision)) return copy_columns(source, target, merge);
  with_type(merge.precision, [&]<class T>(T) { add_columns(source, target, merge.keep.as<T>()); });
  return false;
}

}  // namespace

bool copy_block(const Matrix& from, const Matrix& to, Band band, const Merge& merge) {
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
  return false;
}

}  // namespace gpublas::gpu
