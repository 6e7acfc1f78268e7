#include "solvers/spectrum.h"

#include "core/solver_arguments.h"
#include "solvers/checks.h"

namespace gpublas::solvers {
namespace {

Spectrum find_values(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& stored, const DeviceMatrix& vectors) {
  const Index n = a.rows;
  gpu.run(lapack::geev('N', 'V', n, a, stored, stored.rows_in({n, stored.rows}), vectors, vectors));
  gpu.require_success();
  check_finite(gpu, {stored});
  return {gpu.read(stored), n};
}

}  // namespace

bool Spectrum::has_its_pairs() const {
  for (Index i = 0; i < n_; i += columns_of(i)) {
    const bool is_paired = i + 1 < n_ && starts_pair(i) && (*this)[i + 1] == std::conj((*this)[i]);
    if (columns_of(i) == 2 && !is_paired) return false;
  }
  return true;
}

RightEigenpairs::RightEigenpairs(Workspace& gpu, const DeviceMatrix& a)
    : stored(gpu.allocate(is_complex(a.precision) ? a.rows : 2 * a.rows, 1)),
      vectors(gpu.allocate(a.rows, a.rows)),
      values(find_values(gpu, a, stored, vectors)) {
  gpu.reject_unless_passes(Check::order, values.has_its_pairs() ? 0 : HUGE_VAL);
  normalise(gpu, vectors);
}

void RightEigenpairs::normalise(Workspace& gpu, const DeviceMatrix& any) const {
  gpu.run({gpu::kernels::NormaliseEigenvectors{any.array(), wi().array()}, is_complex(any.precision)});
}

void decline_isolated_values(Workspace& gpu, const DeviceMatrix& a) {
  const DeviceMatrix probes = random_probes(gpu, a.rows);
  for (const Op op : {Op::none, Op::adjoint}) {
    const Sketch lines(gpu, times(gpu, op, {.matrix = a, .diagonal = Diagonal::zero}, probes));
    for (Index line = 0; line < a.rows; ++line) Workspace::require(lines.sum(line) != 0 || a.rows == 1);
  }
}

}  // namespace gpublas::solvers
