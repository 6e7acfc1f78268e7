// Norms. LAPACK's own take one thread, which is slower than sending the matrix to the GPU.
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// With `is_mirrored`, of the matrix of which `a` is a triangle.
double measure(Workspace& gpu, char norm, const Factor& a, bool is_mirrored) {
  const DeviceMatrix moduli = gpu.allocate(a.matrix.rows, a.matrix.cols, real_of(a.matrix.precision));
  const DeviceMatrix peak = gpu.zeros(1, 1, Precision::d);
  const gpu::kernels::TakeModuli kernel{
      a.matrix.array(), moduli.array(), {a.band.lowest, a.band.highest}, a.diagonal, peak.peaks()};
  gpu.run({kernel, is_complex(a.matrix.precision)});
  const double largest = gpu.read(peak).real(0);
  Workspace::require(largest > 0 && is_moderate(largest, gpu.callers_precision()));
  if (norm == 'M') return largest;

  // Either way will do for the sum of squares, and the fewer lines are the sooner read.
  const bool is_frobenius = norm == 'F' || norm == 'E',
             by_rows = is_frobenius ? moduli.rows < moduli.cols : norm == 'I';
  const DeviceMatrix probes = gpu.zeros(by_rows ? moduli.cols : moduli.rows, kProbes, Precision::d);
  const Sketch lines(gpu, is_mirrored ? hermitian_times(gpu, moduli, a.band, probes)
                                      : times(gpu, by_rows ? Op::none : Op::adjoint, {moduli}, probes));
  return is_frobenius ? lines.frobenius_norm() : lines.largest_sum();
}

void commit_norm(Workspace& gpu, const auto& call, Diagonal diagonal, bool is_mirrored) {
  const double norm = measure(gpu, call.norm, {gpu.upload(call.a), call.a.read, diagonal}, is_mirrored);
  gpu.commit({{gpu.upload(std::array{norm}), call.value}});
}

}  // namespace

double norm_of(Workspace& gpu, char norm, const Factor& a) { return measure(gpu, norm, a, false); }

void lange(Workspace& gpu, const lapack::Lange& call) { commit_norm(gpu, call, Diagonal::stored, false); }
void lansy(Workspace& gpu, const lapack::Lansy& call) { commit_norm(gpu, call, Diagonal::stored, true); }
void lanhe(Workspace& gpu, const lapack::Lanhe& call) { commit_norm(gpu, call, Diagonal::real, true); }
void lantr(Workspace& gpu, const lapack::Lantr& call) { commit_norm(gpu, call, diagonal_named(call.diag), false); }

}  // namespace gpublas::solvers
