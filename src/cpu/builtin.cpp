#include "cpu/builtin.h"

#include "cpu/gemm.h"
#include "cpu/level1.h"

namespace gpublas::cpu {

void run(const Call& call) {
  switch (call.routine) {
    case Routine::gemm:
      scale(call.c, call.precision, call.beta);
      with_type(call.precision, [&]<class T>(T) { add_product<T>(call); });
      break;
    case Routine::axpy: axpy(call.alpha.as<float>(), call.a, call.c); break;
    case Routine::dot: call.c.at<float>(0, 0) = dot<float>(call.a, call.b); break;
    case Routine::nrm2: call.c.at<float>(0, 0) = nrm2<float>(call.a); break;
    case Routine::iamax: call.c.at<Index>(0, 0) = iamax<float>(call.a); break;
  }
}

void scale(const Matrix& matrix, Precision precision, const Scalar& factor) {
  with_type(precision, [&]<class T>(T zero) {
    const T by = factor.as<T>();
    if (by == T(1)) return;
    for (Index col = 0; col < matrix.cols; ++col) {
      T* column = &matrix.at<T>(0, col);
      for (Index row = 0; row < matrix.rows; ++row) column[row] = by == zero ? zero : multiply(by, column[row]);
    }
  });
}

}  // namespace gpublas::cpu
