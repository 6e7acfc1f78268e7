// The general matrix-vector product.
#pragma once

#include "core/call.h"
#include "cpu/parallel.h"
#include "cpu/vector.h"

namespace gpublas::cpu {

namespace detail {

// y += alpha a x
template <class T>
void add_columns(const Block<T>& a, T alpha, Vector<T> x, Vector<T> y) {
  // A part of y stays in the cache while the columns stream past.
  constexpr Index kRows = (64 << 10) / sizeof(T);
  Buffer<T> factors;
  Buffer<T> sums;
  for_each_step({0, a.rows}, y.step == 1 ? kRows : Buffer<T>::kSize, [&](Range rows) {
    T* target = sums.gather(y[rows]).data;
    for_each_step({0, a.cols}, Buffer<T>::kSize, [&](Range cols) {
      for (Index j = 0; j < cols.size(); ++j) factors.data()[j] = scaled(alpha, x[cols.begin + j]);
      kernels<T>().add_columns({a.data + rows.begin + cols.begin * a.ld, rows.size(), cols.size(), a.ld, a.conjugate},
                               factors.data(), target);
    });
    sums.scatter(y[rows]);
  });
}

// y += alpha a^T x
template <class T>
void add_dots(const Block<T>& a, T alpha, Vector<T> x, Vector<T> y) {
  constexpr Index kRows = (64 << 10) / sizeof(T);
  Buffer<T> factors;
  Buffer<T> sums;
  for_each_step({0, a.rows}, x.step == 1 ? kRows : Buffer<T>::kSize, [&](Range rows) {
    const T* source = factors.gather(x[rows]).data;
    for_each_step({0, a.cols}, Buffer<T>::kSize, [&](Range cols) {
      kernels<T>().dot_columns({a.data + rows.begin + cols.begin * a.ld, rows.size(), cols.size(), a.ld, a.conjugate},
                               source, sums.data());
      for (Index j = 0; j < cols.size(); ++j) y[cols.begin + j] += scaled(alpha, sums.data()[j]);
    });
  });
}

}  // namespace detail

// y = alpha op(a) x + beta y. Threads share out y, so the order of each sum does not depend on them.
template <class T>
void gemv(const Matrix& a, Op op, T alpha, Vector<T> x, T beta, Vector<T> y) {
  // Whole groups of columns, or whole vectors and cache lines of rows.
  const Index granule = transposes(op) ? 8 : 128 / sizeof(T);
  parallel_ranges(y.size, granule, threads_for_bytes(a.bytes()), [&](Range part) {
    const Matrix own = a.block(stored(op, part, {0, x.size}));
    const Block<T> block{&own.at<T>(0, 0), own.rows, own.cols, own.ld, conjugates(op)};
    apply_beta(beta, y[part]);
    (transposes(op) ? detail::add_dots<T> : detail::add_columns<T>)(block, alpha, x, y[part]);
  });
}

}  // namespace gpublas::cpu
