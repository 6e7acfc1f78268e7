// The product of matrices so small that packing them would take longer than the arithmetic.
#pragma once

#include "cpu/kernels.h"
#include "cpu/simd/lanes.h"
#include "cpu/simd/vector_kernels.h"

namespace gpublas::cpu {
namespace {

template <class T>
[[gnu::flatten]] void multiply_small(const Block<T>& left, const Lines<T>& right, Index cols, T alpha, T beta, T* c,
                                     Index ldc) {
  const Block<T> a = left;
  const Lines<T> b = right;
  for_column_groups<T>(cols, [&]<int Count>(std::integral_constant<int, Count>, Index first) {
    for_each_vector<T>(0, a.rows, [&]<class L>(L, Index row) {
      std::array<L, Count> by_real{};
      std::array<L, Count> by_imaginary{};
      for (Index term = 0; term < a.cols; ++term) {
        const L column = L::load(a.data + term * a.ld + row).conjugate_if(a.conjugate);
        unrolled<Count>([&](int j) {
          const T factor = b.data[(first + j) * b.line_stride + term * b.term_stride];
          by_real[j] = by_real[j] + column * std::real(factor);
          if constexpr (kComplex<T>) by_imaginary[j] = by_imaginary[j] + column * factor.imag();
        });
      }
      unrolled<Count>([&](int j) {
        L sum = by_real[j];
        if constexpr (kComplex<T>)
          sum = b.conjugate ? sum - by_imaginary[j].times_i() : sum + by_imaginary[j].times_i();
        sum = sum.times(alpha);
        T* target = c + (first + j) * ldc + row;
        if (beta != T(0))
          sum = sum + (std::imag(beta) == 0 ? L::load(target) * std::real(beta) : L::load(target).times(beta));
        sum.store(target);
      });
    });
  });
}

}  // namespace
}  // namespace gpublas::cpu
