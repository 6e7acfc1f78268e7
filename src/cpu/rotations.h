// Constructing plane rotations. This is scalar work, done in a wider type so that no intermediate overflows.
#pragma once

#include <cmath>

#include "core/precision.h"

namespace gpublas::cpu {

template <class R>
void real_rotg(R& a, R& b, R& c, R& s) {
  if (b == 0 || a == 0) {
    c = b == 0 ? 1 : 0;
    s = 1 - c;
    if (b != 0) a = b;
    b = s;
    return;
  }
  const bool a_larger = std::abs(a) > std::abs(b);
  const Wider<R> r = std::copysign(std::sqrt(Wider<R>{a} * a + Wider<R>{b} * b), Wider<R>{a_larger ? a : b});
  c = static_cast<R>(a / r);
  s = static_cast<R>(b / r);
  a = static_cast<R>(r);
  // One number from which both c and s can be recovered.
  b = a_larger ? s : c != 0 ? 1 / c : 1;
}

template <class T>
void complex_rotg(T& a, T b, Real<T>& c, T& s) {
  using Wide = std::complex<Wider<T>>;
  if (b == T(0)) {
    c = 1;
    s = 0;
    return;
  }
  const Wider<T> size = std::abs(Wide(a));
  const Wider<T> length = std::hypot(size, std::abs(Wide(b)));
  const Wide phase = size == 0 ? Wide(1) : Wide(a) / size;
  c = static_cast<Real<T>>(size / length);
  s = T(multiply(phase, std::conj(Wide(b))) / length);
  a = T(phase * length);
}

// The matrix H that zeroes the second element of (sqrt(d1) x, sqrt(d2) y). param is a flag, then H by columns,
// without the entries that the flag implies: -2, all; 0, the diagonal; 1, the others; -1, none.
template <class R>
void rotmg(R& d1, R& d2, R& x, R y, R* param) {
  if (!(d1 < 0) && d2 * y == 0) {
    param[0] = -2;
    return;
  }
  using W = Wider<R>;
  const W first_weight = W{d1} * x * x;
  const W second_weight = W{d2} * y * y;
  const bool keeps_order = std::abs(first_weight) > std::abs(second_weight);
  R flag = keeps_order ? 0 : 1;
  std::array<W, 4> h{};
  W growth = 0;
  if (!(d1 < 0) && (keeps_order || !(second_weight < 0))) {
    h = keeps_order ? std::array<W, 4>{1, W{-y} / x, W{d2} * y / (W{d1} * x), 1}
                    : std::array<W, 4>{W{d1} * x / (W{d2} * y), -1, 1, W{x} / y};
    growth = h[0] * h[3] - h[1] * h[2];
  }
  std::array<W, 2> d{};
  W new_x = 0;
  if (growth <= 0) {
    flag = -1;
    h = {};
  } else {
    d = {(keeps_order ? d1 : d2) / growth, (keeps_order ? d2 : d1) / growth};
    new_x = (keeps_order ? x : y) * growth;
  }

  // The weights are kept near 1, by moving powers of two into the rows of H.
  constexpr W kStep = 4096;
  for (int row = 0; row < 2; ++row) {
    while (std::isfinite(d[row]) && d[row] != 0 &&
           (std::abs(d[row]) <= 1 / (kStep * kStep) || std::abs(d[row]) >= kStep * kStep)) {
      const W factor = std::abs(d[row]) > 1 ? kStep : 1 / kStep;
      flag = -1;
      d[row] /= factor * factor;
      h[row] *= factor;
      h[row + 2] *= factor;
      if (row == 0) new_x *= factor;
    }
  }

  d1 = static_cast<R>(d[0]);
  d2 = static_cast<R>(d[1]);
  x = static_cast<R>(new_x);
  param[0] = flag;
  for (int i = 0; i < 4; ++i) {
    const bool on_diagonal = i == 0 || i == 3;
    if (flag < 0 || on_diagonal == (flag == 1)) param[1 + i] = static_cast<R>(h[i]);
  }
}

}  // namespace gpublas::cpu
