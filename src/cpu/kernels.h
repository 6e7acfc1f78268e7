// The innermost loops, which simd/ builds once for each instruction set. They run on one thread, on contiguous data.
#pragma once

#include <atomic>
#include <complex>

#include "core/matrix.h"

namespace gpublas::cpu {

// Column-major storage of a known type, which is read as its conjugate if `conjugate` is set.
template <class T>
struct Block {
  const T* data;
  Index rows, cols, ld;
  bool conjugate;
};

// An operand of a product as lines (rows of A, columns of B) of terms. One of the strides is 1.
template <class T>
struct Lines {
  const T* data;
  Index line_stride, term_stride;
  bool conjugate;
};

// c = alpha a b + beta c within a band, from packed a and b. With beta = 0, c is not read.
template <class T>
struct PackedProduct {
  Index rows, cols, terms;
  const T* a;
  const T* b;
  T alpha, beta;
  T* c;
  Index ldc;
  Band band;
};

// x = x t, or x inverse(t), for one panel x, packed as an A, and a triangle t of `size`, packed as a B.
// For a solve, t's diagonal holds reciprocals.
template <class T>
struct PackedTriangle {
  Index rows, size;
  T* x;
  const T* t;
  bool upper, unit, solve;
};

// A packed operand is a row of panels, `panel_stride` apart. A panel holds `width` lines, interleaved term by term.
template <class T>
struct Packer {
  Index width;
  void (*pack)(const Lines<T>& from, Index lines, Index terms, T* panels, Index panel_stride);
};

template <class T>
struct Kernels {
  // y += a factors
  void (*add_columns)(const Block<T>& a, const T* factors, T* y);
  // sums = a^T x
  void (*dot_columns)(const Block<T>& a, const T* x, T* sums);
  void (*scale)(Index n, T factor, T* x);
  // Of |re| + |im|, passing over NaN.
  Real<T> (*largest_magnitude)(Index n, const T* x);
  Real<T> (*smallest_magnitude)(Index n, const T* x);
  void (*transpose)(const Block<T>& from, T* to, Index ld);

  // These see complex numbers as pairs of reals.
  Real<T> (*sum_magnitudes)(Index n, const Real<T>* x);
  // The sum of (scale x[i]) (scale y[i]), formed in double precision.
  double (*wide_dot)(Index n, const Real<T>* x, const Real<T>* y, double scale);
  // x, y = h[0] x + h[2] y, h[1] x + h[3] y
  void (*rotate)(Index n, const Real<T>* h, Real<T>* x, Real<T>* y);

  // c = alpha a b + beta c for small operands, without packing. b has `cols` lines.
  void (*multiply_small)(const Block<T>& a, const Lines<T>& b, Index cols, T alpha, T beta, T* c, Index ldc);

  Index lanes;       // elements in one vector
  Index most_terms;  // as many as keep a panel of B in the first-level cache
  Packer<T> a, b;
  void (*multiply)(const PackedProduct<T>& product);
  void (*apply_triangle)(const PackedTriangle<T>& triangle);
};

struct KernelSet : Kernels<float>, Kernels<double>, Kernels<std::complex<float>>, Kernels<std::complex<double>> {};

extern const KernelSet kPortableKernels, kAvx2Kernels, kAvx512Kernels;

namespace detail {
inline constinit std::atomic<const KernelSet*> chosen_kernels{nullptr};
const KernelSet& choose_kernels();
}  // namespace detail

// For the widest instruction set that the CPU has and GPUBLAS_SIMD allows.
template <class T>
[[gnu::always_inline]] inline const Kernels<T>& kernels() {
  const KernelSet* chosen = detail::chosen_kernels.load(std::memory_order_relaxed);
  return chosen != nullptr ? *chosen : detail::choose_kernels();
}

}  // namespace gpublas::cpu
