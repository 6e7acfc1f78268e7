// Portable, single-threaded kernels on real vectors of any increment.
#pragma once

#include <cmath>

#include "core/matrix.h"

namespace gpublas::cpu {

// In order, so that with an increment of zero every term lands on the one element of y.
template <class T>
void axpy(T alpha, const Matrix& x, const Matrix& y) {
  for (Index i = 0; i < x.cols; ++i) y.at<T>(0, i) += alpha * x.at<T>(0, i);
}

template <class T>
T dot(const Matrix& x, const Matrix& y) {
  Wider<T> sum = 0;
  for (Index i = 0; i < x.cols; ++i) sum += Wider<T>{x.at<T>(0, i)} * y.at<T>(0, i);
  return static_cast<T>(sum);
}

template <class T>
T nrm2(const Matrix& x) {
  Wider<T> squares = 0;
  for (Index i = 0; i < x.cols; ++i) squares += Wider<T>{x.at<T>(0, i)} * x.at<T>(0, i);
  return static_cast<T>(std::sqrt(squares));
}

template <class T>
Index iamax(const Matrix& x) {
  Index position = 0;
  T largest = std::abs(x.at<T>(0, 0));
  for (Index i = 1; i < x.cols; ++i) {
    const T magnitude = std::abs(x.at<T>(0, i));
    if (magnitude > largest) {
      largest = magnitude;
      position = i;
    }
  }
  return position + 1;
}

}  // namespace gpublas::cpu
