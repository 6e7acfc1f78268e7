// A = L L^H, or U^H U, and solving and inverting with it, in full and in packed storage.
#include "solvers/solvers.h"
#include "solvers/stored_triangle.h"

namespace gpublas::solvers {
namespace {

// The product of the factor and its adjoint, times the probes. Its lines are the rows of L.
DeviceMatrix product_times(Workspace& gpu, char uplo, const DeviceMatrix& a, const DeviceMatrix& probes) {
  if (uplo == 'U') return times(gpu, Op::adjoint, upper(a), times(gpu, Op::none, upper(a), probes));
  return times(gpu, Op::none, lower(a), times(gpu, Op::adjoint, lower(a), probes));
}

// What the check of a solution needs to know of A.
struct Original {
  DeviceMatrix probes, image;
  double size;
};

// cuSOLVER takes twice as long over the upper triangle. So the factor is made in the lower one, and then is in both.
Original factorise_in_place(Workspace& gpu, char uplo, const DeviceMatrix& a) {
  const DeviceMatrix probes = random_probes(gpu, a.rows);
  const DeviceMatrix image = hermitian_times(gpu, a, lapack::triangle(uplo), probes);
  if (uplo == 'U') gpu.copy(a, a, {.band = {.lowest = 1}, .op = Op::adjoint});
  gpu.run(lapack::potrf('L', a.rows, a));
  gpu.finish_uploads();
  if (uplo == 'U') gpu.copy(a, a, {.band = {.highest = -1}, .op = Op::adjoint});

  const DeviceMatrix of_factors = product_times(gpu, uplo, a, probes), diagonal_row = gpu.gathered(a.diagonal());
  const Sketch input = moderate_input(gpu, image);
  const double size = input.largest_sum();
  gpu.require_success();
  const Sketch product(gpu, of_factors);
  check_equal(gpu, Check::residual, product, input, limit(gpu, a.rows) * size);
  const CpuMatrix diagonal = gpu.read(diagonal_row);
  // A negative diagonal element would pass the residual check, but LAPACK's is positive. So it counts as a pivot of
  // zero.
  const auto pivot = [&](Index i) { return diagonal.real(0, i) * std::max(diagonal.real(0, i), 0.0); };
  decline_pivots_of_noise(gpu, a.rows, pivot, [&](Index i) { return product.squares(i) - pivot(i); });
  return {probes, image, size};
}

void factorise_stored(Workspace& gpu, const auto& call) {
  const StoredTriangle stored(call, call.a);
  const DeviceMatrix a = stored.upload(gpu);
  factorise_in_place(gpu, call.uplo, a);
  gpu.commit({stored.result(gpu, a)});
}

void factorise_and_solve(Workspace& gpu, const auto& call) {
  const StoredTriangle stored(call, call.a);
  const DeviceMatrix a = stored.upload(gpu);
  const DeviceMatrix b = gpu.upload_meanwhile(call.b);
  const Original original = factorise_in_place(gpu, call.uplo, a);
  if (call.nrhs > 0) {
    const SolutionCheck check(gpu, b, original.probes);
    gpu.run(lapack::potrs('L', call.n, call.nrhs, a, b));
    check.run(b, original.image, original.size);
  }
  gpu.commit({stored.result(gpu, a), {b, call.b}});
}

void invert_from_factor(Workspace& gpu, const auto& call) {
  const StoredTriangle stored(call, call.a);
  const Factor a{stored.upload(gpu), stored.band()};
  const DeviceMatrix of_l = identity(gpu, call.n), probes = random_probes(gpu, call.n);
  solve_triangular(gpu, call.uplo == 'U' ? Op::adjoint : Op::none, a, of_l);
  add_squares(gpu, 1, of_l, 0, a);

  const Sketch inverse(gpu, hermitian_times(gpu, a.matrix, a.band, probes));
  check_equal(gpu, Check::residual, inverse,
              Sketch(gpu, times(gpu, Op::adjoint, lower(of_l), times(gpu, Op::none, lower(of_l), probes))),
              limit(gpu, call.n) * inverse.largest_sum());
  gpu.commit({stored.result(gpu, a.matrix)});
}

void solve_from_factor(Workspace& gpu, const auto& call) {
  const StoredTriangle stored(call, call.a);
  const DeviceMatrix a = stored.upload(gpu);
  const DeviceMatrix b = gpu.upload(call.b);

  const DeviceMatrix probes = random_probes(gpu, call.n);
  const DeviceMatrix image = product_times(gpu, call.uplo, a, probes);
  const SolutionCheck check(gpu, b, probes);
  gpu.run(lapack::potrs(call.uplo, call.n, call.nrhs, a, b));
  check.run(b, image, Sketch(gpu, image, Made::before_last_step).largest_product());
  gpu.commit({{b, call.b}});
}

}  // namespace

Factor factorise_definite(Workspace& gpu, char uplo, const DeviceMatrix& a) {
  factorise_in_place(gpu, uplo, a);
  return lower(a);
}

void potrf(Workspace& gpu, const lapack::Potrf& call) { factorise_stored(gpu, call); }
void pptrf(Workspace& gpu, const lapack::Pptrf& call) { factorise_stored(gpu, call); }
void potrs(Workspace& gpu, const lapack::Potrs& call) { solve_from_factor(gpu, call); }
void pptrs(Workspace& gpu, const lapack::Pptrs& call) { solve_from_factor(gpu, call); }
void posv(Workspace& gpu, const lapack::Posv& call) { factorise_and_solve(gpu, call); }
void ppsv(Workspace& gpu, const lapack::Ppsv& call) { factorise_and_solve(gpu, call); }
void potri(Workspace& gpu, const lapack::Potri& call) { invert_from_factor(gpu, call); }
void pptri(Workspace& gpu, const lapack::Pptri& call) { invert_from_factor(gpu, call); }

}  // namespace gpublas::solvers
