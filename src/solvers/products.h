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

// c = alpha a^H a + beta c, in one triangle.
void add_squares(Workspace& gpu, double alpha, const DeviceMatrix& a, double beta, const Factor& c);

// b = op(triangle) b.
void multiply(Workspace& gpu, Op op, const Factor& triangle, const DeviceMatrix& b);

// b = inverse(op(triangle)) b, or b inverse(op(triangle)).
void divide(Workspace& gpu, Side side, Op op, const Factor& triangle, const DeviceMatrix& b);

// Makes the matrix equal to op of itself, from this triangle.
void mirror(Workspace& gpu, Op op, const Factor& triangle);

// Row i of `a` becomes what row order[i] was. Those beyond the order stay.
void move_first_rows(Workspace& gpu, const DeviceMatrix& a, const std::vector<int>& order);

// Ones on the diagonal, and zeros elsewhere.
void set_to_identity(Workspace& gpu, const DeviceMatrix& a);
DeviceMatrix identity(Workspace& gpu, Index n);

}  // namespace gpublas::solvers
