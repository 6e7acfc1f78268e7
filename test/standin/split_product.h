// What the arguments of gpu/kernels/split ask for, in ordinary arithmetic. Only a real GPU runs the kernel itself.
#pragma once

#include <complex>
#include <vector>

#include "gpu/kernels/split/product.h"
#include "standin/standin.h"

namespace standin {

inline void run_split_product(const gpublas::gpu::split::Product& product, unsigned tiles, unsigned repeats) {
  using namespace gpublas::gpu::split;
  using Number = std::complex<double>;
  const long long unit = product.is_complex ? 2 : 1, rows = product.a.lines / unit, cols = product.b.lines;
  require(tiles == (unit * rows + kTile - 1) / kTile * ((cols + kTile - 1) / kTile), "the tiles do not cover C");
  const auto load = [=](const float* at) { return Number(at[0], unit == 2 ? at[1] : 0); };
  const auto times = [](Number x, Number y) { return x.imag() == 0 ? x.real() * y : x * y; };
  const long long terms = product.terms / unit;
  for (long long batch = 0; batch < repeats; ++batch) {
    const auto lines_of = [&](const Factor& factor, long long lines) {
      std::vector<Number> values(lines * terms);
      for (long long i = 0; i < lines * terms; ++i) {
        values[i] =
            load(factor.data + batch * factor.batch_step + i / terms * factor.line_step + i % terms * factor.term_step);
        if (factor.is_conjugated) values[i] = std::conj(values[i]);
      }
      return values;
    };
    const std::vector<Number> a = lines_of(product.a, rows), b = lines_of(product.b, cols);
    for (long long place = 0; place < rows * cols; ++place) {
      const long long row = place % rows, col = place / rows;
      if ((row < col && !product.writes_above) || (row > col && !product.writes_below)) continue;
      Number sum;
      for (long long term = 0; term < terms; ++term) sum += times(a[row * terms + term], b[col * terms + term]);
      float* to = product.c + batch * product.batch_step + unit * row + col * product.column_step;
      sum = times(load(product.alpha), sum);
      if (load(product.beta) != 0.0) sum += times(load(product.beta), load(to));
      to[0] = static_cast<float>(sum.real());
      if (unit == 2) to[1] = product.has_real_diagonal && row == col ? 0 : static_cast<float>(sum.imag());
    }
  }
}

}  // namespace standin
