// What R's routines share.
//
// LINPACK stores a reflector I - u u^T / u(1) with u(1) in `qraux`, or 0 there for none, and the rest of u below the
// diagonal. So `qraux` is LAPACK's tau, and u is tau times LAPACK's vector. The last row has no reflector.
#pragma once

#include "solvers/reflectors.h"

namespace gpublas::solvers {

// The first reflectors, such as an intercept's, often take away most of what they are applied to. The host's later
// errors are then only of what is left. So here the blocks start as single reflectors, and double.
Reflectors in_growing_blocks(Reflectors q);

// c = op(Q) c, checked. The rows of a design repeat, and equal terms round the same way. So the error of a sum grows
// with their number, on the host too, and not with its root.
void reflect_design(Workspace& gpu, Op op, const Reflectors& q, const DeviceMatrix& c);

// These take Q^T Y, and leave it as it is.
DeviceMatrix coefficients_from(Workspace& gpu, const DeviceMatrix& r, const DeviceMatrix& effects);
// The part of Y that these columns of Q span.
DeviceMatrix projection_from(Workspace& gpu, const Reflectors& q, const DeviceMatrix& effects, Range columns);

// The host lets an output take the place of Y. But we save only what a routine must overwrite, for when the GPU fails.
inline void require_apart(const Operand& y, const Operand& output) {
  Workspace::require(y.matrix.data != output.matrix.data);
}

}  // namespace gpublas::solvers
