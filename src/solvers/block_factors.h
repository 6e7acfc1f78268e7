// A = P L D op(L) P^T, from what sytrf or hetrf gave. op is the transpose or the adjoint.
#pragma once

#include <vector>

#include "solvers/workspace.h"

namespace gpublas::solvers {

// The factorisation of an upper triangle is that of the lower one, with rows and columns in reverse order. These two
// turn either into the other.
DeviceMatrix reversed(Workspace& gpu, const DeviceMatrix& a, Band target);
std::vector<int> reversed(const std::vector<int>& pivots);

class BlockFactors {
 public:
  // `stored` and `pivots` are for the lower triangle, of the reversed matrix if `uplo` is 'U'. It changes `stored`.
  // Declines pivots that are not LAPACK's, and a block of order 1 that is zero.
  BlockFactors(Workspace& gpu, Op op, char uplo, const DeviceMatrix& stored, const std::vector<int>& pivots);
  static BlockFactors upload(Workspace& gpu, Op op, char uplo, const Operand& a, const Operand& ipiv);

  // A probes.
  [[nodiscard]] DeviceMatrix image() const { return image_; }
  // b = inverse(A) b. `spare` has its shape.
  void solve(const DeviceMatrix& b, const DeviceMatrix& spare) const;
  [[nodiscard]] DeviceMatrix inverse() const;

 private:
  void apply_blocks(const DeviceMatrix& x, bool inverts) const;

  Workspace& gpu_;
  Op op_;
  Factor l_;
  DeviceMatrix blocks_, partners_;
  DeviceMatrix order_, inverse_order_;  // A's row for each of L's, and the other way
  DeviceMatrix probes_, image_;
  double size_;  // about that of the factors' product, without its cancellations
};

}  // namespace gpublas::solvers
