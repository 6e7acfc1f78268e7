// Our own kernels. Each is a struct of its arguments whose run() is the work of one thread. No thread depends on
// another, so the same body runs in a loop on the simulated device, and sums come out the same every time.
#pragma once

#include "gpu/kernels/bunch_kaufman.h"
#include "gpu/kernels/copy.h"
#include "gpu/kernels/corrections.h"
#include "gpu/kernels/diagonal_pivots.h"
#include "gpu/kernels/eigenvectors.h"
#include "gpu/kernels/extremes.h"
#include "gpu/kernels/interchanges.h"
#include "gpu/kernels/limited_pivoting.h"
#include "gpu/kernels/longest_columns.h"
#include "gpu/kernels/mirror.h"
#include "gpu/kernels/moduli.h"
#include "gpu/kernels/packing.h"
#include "gpu/kernels/reflector_blocks.h"
#include "gpu/kernels/sketches.h"
#include "gpu/kernels/sylvester.h"

// A new kernel is a struct in one of those, and a name here.
// clang-format off
#define GPUBLAS_EACH_KERNEL(use) \
  use(Copy) use(RandomProbes) use(MultiplySlices) use(PivotTerms) use(AddSlices) use(StartTriangles) \
  use(JoinTriangles) use(TraceInterchanges) use(InterchangeRows) use(NormaliseEigenvectors) use(TakeModuli) \
  use(ConvertPacked) use(SolveAntidiagonal) use(TakeDiagonalPivot) \
  use(MeasureColumns) use(TakeLongestColumn) use(UpdateCandidate) use(TakePivot) use(SeparateFactors) use(ApplyBlocks) \
  use(FindExtremes) use(Mirror) use(AddScaled) use(CorrectEigenvectors) use(CorrectLeftVectors) \
  use(ReflectUnlessNegligible)
// clang-format on

namespace gpublas::gpu::kernels {

template <class Kernel>
GPUBLAS_ANYWHERE void run_thread(const Kernel& kernel, bool is_complex, Count thread) {
  is_complex ? kernel.template run<true>(thread) : kernel.template run<false>(thread);
}

}  // namespace gpublas::gpu::kernels
