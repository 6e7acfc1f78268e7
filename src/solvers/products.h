// The device's Level 3 BLAS, as solvers use it.
#pragma once

#include "solvers/workspace.h"

namespace gpublas::solvers {

// c = alpha op_a(a) op_b(b) + beta c.
struct Product {
  double alpha = 1, beta = 0;
  Op op_a = Op::none, op_b = Op::none;
  DeviceMatrix a, b, c;
};

void multiply(Workspace& gpu, const Product& product, const gpu::Repeat& repeat = {});

// b = inverse(op(triangle)) b, or b inverse(op(triangle)).
void divide(Workspace& gpu, Side side, Op op, const Factor& triangle, const DeviceMatrix& b);

}  // namespace gpublas::solvers
