// The steps that several families share. Each checks its result, and is defined in the file of its own family.
#pragma once

#include <vector>

#include "solvers/grading.h"
#include "solvers/reflectors.h"

namespace gpublas::solvers {

// b = inverse(op(triangle)) b. Declines a triangle with a zero on its diagonal.
void solve_triangular(Workspace& gpu, Op op, const Factor& triangle, const DeviceMatrix& b);
// b = op(triangle) b.
void multiply_triangular(Workspace& gpu, Op op, const Factor& triangle, const DeviceMatrix& b);

// With B = L L^H or U^H U, and `of_b` that factor, result = inverse(L) A inverse(L)^H for type 1, or else L^H A L.
// Both `a`, which is destroyed, and the result are whole.
void reduce_to_standard(Workspace& gpu, Index type, const Factor& of_b, const DeviceMatrix& a,
                        const DeviceMatrix& result);

// The norm that LAPACK has this letter for. Declines one that is zero or not moderate.
double norm_of(Workspace& gpu, char norm, const Factor& a);

// inverse(a)^H. Declines a singular matrix. Its LU factorisation is not checked, so the caller must check what it
// derives from the result.
DeviceMatrix inverse_adjoint(Workspace& gpu, const DeviceMatrix& a);

// The Cholesky factorisation, in place, of the matrix of which `a` holds the triangle `uplo`. Returns L; with 'U', `a`
// also holds U.
Factor factorise_definite(Workspace& gpu, char uplo, const DeviceMatrix& a);

// `a` becomes what geqrf leaves.
Reflectors factorise_qr(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& tau, Index block_width = 0);
struct Pivoted {
  Reflectors q;
  std::vector<int> order;  // A's column for each of R's
};
// `a` becomes what geqp3 leaves. `rows` are its own, in any order.
Pivoted factorise_with_pivots(Workspace& gpu, const DeviceMatrix& a, const Lines& rows);
// c = op(Q) c.
void reflect(Workspace& gpu, Op op, const Reflectors& q, const DeviceMatrix& c, double slack = 1);

// The first `rows` of a least-squares problem's right-hand sides, in an array that also has room for the solutions.
DeviceMatrix upload_sides(Workspace& gpu, const Operand& b, Index rows);

// A, or its adjoint if it is wide, as Q R.
struct TallQr {
  // Destroys `a`.
  TallQr(Workspace& gpu, const DeviceMatrix& a);
  // Of a tall matrix that has been factorised.
  TallQr(const DeviceMatrix& factorised, Reflectors its_q)
      : is_adjoint(false), factors(factorised), q(std::move(its_q)) {}
  // op(R) with its zeros, in new memory.
  [[nodiscard]] DeviceMatrix copy_of_r(Workspace& gpu, Op op) const;
  // The first `count` columns of Q diag(u, I), for `u` of R's shape. It may destroy `factors`.
  [[nodiscard]] DeviceMatrix lengthen(Workspace& gpu, const DeviceMatrix& u, Index count) const;

  bool is_adjoint;
  DeviceMatrix factors;
  Reflectors q;
};

}  // namespace gpublas::solvers
