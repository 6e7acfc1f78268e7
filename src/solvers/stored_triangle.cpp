#include "solvers/stored_triangle.h"

#include "solvers/products.h"

namespace gpublas::solvers {

DeviceMatrix StoredTriangle::upload(Workspace& gpu) const {
  const DeviceMatrix stored = gpu.upload(operand_);
  if (!is_packed()) return stored;
  const DeviceMatrix square = gpu.allocate(order_, order_);
  gpu.run(
      {gpu::kernels::ConvertPacked{square.array(), stored.array(), uplo_ == 'U', false}, is_complex(square.precision)});
  return square;
}

DeviceMatrix StoredTriangle::upload_hermitian(Workspace& gpu) const {
  const DeviceMatrix square = upload(gpu);
  mirror(gpu, Op::adjoint, {square, band()});
  return square;
}

Workspace::Result StoredTriangle::result(Workspace& gpu, const DeviceMatrix& square) const {
  if (!is_packed()) return {square, operand_};
  const DeviceMatrix stored = gpu.allocate_for(operand_);
  gpu.run(
      {gpu::kernels::ConvertPacked{square.array(), stored.array(), uplo_ == 'U', true}, is_complex(square.precision)});
  return {stored, operand_};
}

}  // namespace gpublas::solvers
