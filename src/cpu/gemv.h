// The general matrix-vector product.
#pragma once

#include "core/call.h"
#include "cpu/parallel.h"
#include "cpu/scratch.h"
#include "cpu/vector.h"

namespace gpublas::cpu {

namespace detail {

// A part of the vector that runs along the columns stays in the cache while they stream past.
inline constexpr Index kCachedBytes = 64 << 10;

// y += alpha op(a) x, on one thread.
template <class T>
void add_product(const Matrix& a, Op op, T alpha, Vector<T> x, Vector<T> y) {
  const Vector<T> along = transposes(op) ? x : y;
  Buffer<T> along_buffer;
  Buffer<T> across;
  for_each_step({0, a.rows}, along.step == 1 ? kCachedBytes / Index{sizeof(T)} : Buffer<T>::kSize, [&](Range rows) {
    T* part = along_buffer.gather(along[rows]).data;
    for_each_step({0, a.cols}, Buffer<T>::kSize, [&](Range cols) {
      const Block<T> block{&a.at<T>(rows.begin, cols.begin), rows.size(), cols.size(), a.ld, conjugates(op)};
      if (transposes(op)) {
        kernels<T>().dot_columns(block, part, across.data());
        for (Index j = 0; j < cols.size(); ++j) y[cols.begin + j] += scaled(alpha, across.data()[j]);
      } else {
        for (Index j = 0; j < cols.size(); ++j) across.data()[j] = scaled(alpha, x[cols.begin + j]);
        kernels<T>().add_columns(block, across.data(), part);
      }
    });
    if (!transposes(op)) along_buffer.scatter(y[rows]);
  });
}

template <class T>
void share_output(const Matrix& a, Op op, T alpha, Vector<T> x, T beta, Vector<T> y, int threads) {
  // Whole groups of columns, or whole vectors and cache lines of rows.
  const Index granule = transposes(op) ? 8 : 128 / sizeof(T);
  parallel_ranges(y.size, granule, threads, [&](Range part) {
    apply_beta(beta, y[part]);
    add_product(a.block(stored(op, part, {0, x.size})), op, alpha, x, y[part]);
  });
}

inline constexpr Index kMostSlices = 48;  // which most thread counts divide
inline constexpr Index kShortBytes = 16 << 10;
static_assert(kMostSlices * kShortBytes <= Scratch::kBytes);

// A short y has too few elements to go round, or gives each thread a strip so narrow that it crowds into a few of the
// cache's sets. Then the terms are cut instead, into this many slices. It is 1 otherwise.
inline Index slices_of_terms(const Matrix& a, Op op) {
  constexpr Index kPlenty = 16;
  constexpr Index kFewestTerms = 32;
  const Index wanted = std::min(kMostSlices, a.bytes() / kBytesPerThread);
  if (wanted < 2 || (transposes(op) ? a.cols >= 8 * kPlenty : a.rows * a.element_size > kShortBytes)) return 1;
  const Index slices = std::min(wanted, (transposes(op) ? a.rows : a.cols) / kFewestTerms);
  return slices >= std::min(wanted, kPlenty) ? slices : 1;
}

// False, with nothing done, if there is no memory.
template <class T>
[[gnu::noinline]] bool share_terms(const Matrix& a, Op op, T alpha, Vector<T> x, T beta, Vector<T> y, Index slices) {
  const Scratch scratch;
  if (scratch.data<T>() == nullptr) return false;
  const Matrix sums = Matrix::of(scratch.data<T>(), y.size, slices, round_up(y.size, 128 / sizeof(T)));
  parallel_ranges(slices, 1, most_threads(), [&](Range own) {
    for (Index slice = own.begin; slice < own.end; ++slice) {
      const Range terms{slice * x.size / slices, (slice + 1) * x.size / slices};
      share_output(a.block(stored(op, {0, y.size}, terms)), op, alpha, x[terms], T(0),
                   Vector<T>{&sums.at<T>(0, slice), y.size}, 1);
    }
  });
  // The sums lie in other cores' caches, which makes a thread worth its while much sooner.
  T one = 1;
  share_output(sums, Op::none, one, Vector<T>{&one, slices, 0}, beta, y, threads_for_bytes(16 * sums.bytes()));
  return true;
}

}  // namespace detail

// y = alpha op(a) x + beta y
template <class T>
void gemv(const Matrix& a, Op op, T alpha, Vector<T> x, T beta, Vector<T> y) {
  const Index slices = detail::slices_of_terms(a, op);
  if (slices > 1 && detail::share_terms(a, op, alpha, x, beta, y, slices)) return;
  detail::share_output(a, op, alpha, x, beta, y, threads_for_bytes(a.bytes()));
}

}  // namespace gpublas::cpu
