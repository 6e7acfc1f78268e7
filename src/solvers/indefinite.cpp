// Symmetric and Hermitian matrices that need not be definite. cuSOLVER has no hetrf and a slower sytrf, so the
// factorisation is ours: three small kernels for each block of D, and a product for each panel of those.
#include "solvers/block_factors.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

using gpu::kernels::PivotStep;

struct Stored {
  DeviceMatrix factors;
  std::vector<int> pivots;
};

// Destroys `a`, which is whole. The result is for the lower triangle.
Stored eliminate_by_blocks(Workspace& gpu, Op op, const DeviceMatrix& a) {
  constexpr Index kWords = sizeof(PivotStep) / sizeof(int), kColumnWord = offsetof(PivotStep, column) / sizeof(int);
  const Index n = a.rows, panel_steps = std::min(n, gpu.tile_edge() / 2);
  const bool complex = is_complex(a.precision);
  const DeviceMatrix factors = gpu.allocate(n, n), candidates = gpu.allocate(n, 2), pivots = gpu.allocate_integers(n);
  const DeviceMatrix l = gpu.allocate(n, 2 * panel_steps), w = gpu.allocate(n, 2 * panel_steps);
  const DeviceMatrix margins = gpu.zeros(n, 2, Precision::d), steps = gpu.zeros((n + 1) * kWords, 1, Precision::s);
  std::array positions{gpu.upload(ascending(n)), gpu.allocate_integers(n)};

  for (Index done = 0, step = 0; done < n;) {
    gpu.fill(l, 0);
    gpu.fill(w, 0);
    for (const Index end = step + std::min(panel_steps, n - done); step < end; ++step) {
      const gpu::kernels::Elimination state{a.array(),
                                            l.array(),
                                            w.array(),
                                            candidates.array(),
                                            done,
                                            &steps.at<PivotStep>(0, 0) + step,
                                            positions[0].integers(),
                                            conjugates(op)};
      for (const int candidate : {0, 1}) gpu.run({gpu::kernels::UpdateCandidate{state, candidate}, complex});
      gpu.run({gpu::kernels::TakePivot{state, factors.array(), pivots.integers(), positions[1].integers(),
                                       margins.doubles(), margins.columns({1, 2}).doubles()},
               complex});
      std::swap(positions[0], positions[1]);
    }
    const Index reached = gpu.read_integers(steps.rows_in({step * kWords, (step + 1) * kWords}))[kColumnWord];
    gpu.reject_unless_passes(Check::order, reached > done && reached <= done + l.cols ? 0 : HUGE_VAL);
    const Range panel{0, reached - std::exchange(done, reached)};
    if (done < n)
      multiply(gpu, {.alpha = -1, .beta = 1, .op_b = op, .a = l.columns(panel), .b = w.columns(panel), .c = a});
  }

  const CpuMatrix of_rows = gpu.read(margins);
  for (Index row = 0; row < n; ++row) Workspace::require(is_normal(gpu, of_rows.real(row, 1)));
  decline_pivots_of_noise(
      gpu, n, [&](Index row) { return of_rows.real(row, 1); }, [&](Index row) { return of_rows.real(row, 0); });
  return {factors, gpu.read_integers(pivots)};
}

// Solves too, unless `b` is empty.
void factorise_indefinite(Workspace& gpu, Op op, const auto& call, const Operand& b = {}) {
  const DeviceMatrix a = gpu.upload(call.a);
  mirror(gpu, op, {a, call.a.read});
  const Sketch input(gpu, times(gpu, Op::none, {a}, random_probes(gpu, call.n)));
  Workspace::require(input.is_moderate(gpu.precision()));
  const bool is_upper = call.uplo == 'U';
  const auto [factors, pivots] = eliminate_by_blocks(gpu, op, is_upper ? reversed(gpu, a, {}) : a);

  gpu.copy(factors, a, {.band = {.lowest = 0}});
  const BlockFactors separate(gpu, op, call.uplo, a, pivots);
  check_equal(gpu, Check::residual, gpu.read(separate.image()), input, limit(gpu, call.n) * input.largest_sum());
  DeviceMatrix x;
  if (b.is_read()) {
    x = gpu.upload(b);
    separate.solve(x, gpu.allocate_for(b));
  }
  gpu.commit({{is_upper ? reversed(gpu, factors, call.a.written) : factors, call.a},
              {gpu.upload(is_upper ? reversed(pivots) : pivots), call.ipiv},
              {x, b}});
}

void solve_indefinite(Workspace& gpu, Op op, const auto& call) {
  const BlockFactors factors = BlockFactors::upload(gpu, op, call.uplo, call.a, call.ipiv);
  const DeviceMatrix b = gpu.upload(call.b);
  factors.solve(b, gpu.allocate_for(call.b));
  gpu.commit({{b, call.b}});
}

void invert_indefinite(Workspace& gpu, Op op, const auto& call) {
  gpu.commit({{BlockFactors::upload(gpu, op, call.uplo, call.a, call.ipiv).inverse(), call.a}});
}

}  // namespace

void sytrf(Workspace& gpu, const lapack::Sytrf& call) { factorise_indefinite(gpu, Op::transpose, call); }
void hetrf(Workspace& gpu, const lapack::Hetrf& call) { factorise_indefinite(gpu, Op::adjoint, call); }
void sysv(Workspace& gpu, const lapack::Sysv& call) { factorise_indefinite(gpu, Op::transpose, call, call.b); }
void hesv(Workspace& gpu, const lapack::Hesv& call) { factorise_indefinite(gpu, Op::adjoint, call, call.b); }
void sytrs(Workspace& gpu, const lapack::Sytrs& call) { solve_indefinite(gpu, Op::transpose, call); }
void hetrs(Workspace& gpu, const lapack::Hetrs& call) { solve_indefinite(gpu, Op::adjoint, call); }
void sytri(Workspace& gpu, const lapack::Sytri& call) { invert_indefinite(gpu, Op::transpose, call); }
void hetri(Workspace& gpu, const lapack::Hetri& call) { invert_indefinite(gpu, Op::adjoint, call); }

}  // namespace gpublas::solvers
