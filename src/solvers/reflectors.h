// The Q of a QR factorisation, in blocks of reflectors that are each I - V T V^H, so that all work is in large
// products. cuSOLVER's own routines take several times as long to apply it to a few vectors.
#pragma once

#include "solvers/workspace.h"

namespace gpublas::solvers {

class Reflectors {
 public:
  // From what geqrf leaves. It keeps a copy, so `a` may then change. A `width` of 0 is the fastest one.
  Reflectors(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& tau, Index width = 0);
  // With room for `count` reflectors, which take() then adds in order and from multiples of the width.
  Reflectors(Workspace& gpu, const DeviceMatrix& a, Index count, Index width);
  void take(Range next, const DeviceMatrix& a, const DeviceMatrix& tau) const;

  // No block is then applied across these places, which ascend. A block gives all its rows the errors of the longest.
  void cut_at(std::vector<Index> places) { cuts_ = std::move(places); }

  // With their ones and zeros.
  [[nodiscard]] const DeviceMatrix& vectors() const { return vectors_; }
  // As geqrt stores them.
  [[nodiscard]] const DeviceMatrix& triangles() const { return triangles_; }

  // c = Q c, or Q^H c.
  void apply(Op op, const DeviceMatrix& c) const { apply({0, vectors_.cols}, op, c); }
  // The same with some of the reflectors.
  void apply(Range some, Op op, const DeviceMatrix& c) const;
  // c = Q c, where c is zero below its diagonal in the columns that have a reflector, as the identity is.
  void apply_to_triangle(const DeviceMatrix& c) const;

 private:
  void make_triangles(const DeviceMatrix& vectors, const DeviceMatrix& tau, const DeviceMatrix& triangles) const;
  void apply_block(Range block, Op op, const DeviceMatrix& c, const DeviceMatrix& scratch) const;

  Workspace& gpu_;
  Index width_;  // of a block
  DeviceMatrix vectors_;
  DeviceMatrix triangles_;  // each block's T, under its vectors
  std::vector<Index> cuts_;
};

}  // namespace gpublas::solvers
