// The reduction of a generalised symmetric or Hermitian eigenproblem to a standard one.
#include "solvers/solvers.h"
#include "solvers/stored_triangle.h"

namespace gpublas::solvers {

void reduce_to_standard(Workspace& gpu, Index type, const Factor& of_b, const DeviceMatrix& a,
                        const DeviceMatrix& result) {
  const bool is_lower = of_b.band.lowest == 0;
  const auto reduce_rows = [&](const DeviceMatrix& matrix) {
    if (type == 1) return solve_triangular(gpu, is_lower ? Op::none : Op::adjoint, of_b, matrix);
    multiply_triangular(gpu, is_lower ? Op::adjoint : Op::none, of_b, matrix);
  };
  reduce_rows(a);
  gpu.copy(a, result, {.op = Op::adjoint});
  reduce_rows(result);
  // Rounding has made the two triangles differ. Their mean keeps the small backward error, which one alone would not.
  gpu.copy(result, result, {.band = {.lowest = 1}, .factor = 0.5, .kept = 0.5, .op = Op::adjoint});
  mirror(gpu, Op::adjoint, lower(result));
}

void sygst(Workspace& gpu, const lapack::Sygst& call) {
  const DeviceMatrix a = StoredTriangle(call, call.a).upload_hermitian(gpu), result = gpu.allocate(call.n, call.n);
  reduce_to_standard(gpu, call.itype, {gpu.upload(call.b), call.b.read}, a, result);
  gpu.commit({{result, call.a}});
}

}  // namespace gpublas::solvers
