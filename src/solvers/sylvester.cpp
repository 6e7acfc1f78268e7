// Sylvester's equation op(A) X + sign X op(B) = C, for A and B in Schur's form. Reversing the order of rows and columns
// turns an upper triangle into a lower one, so every case becomes L X + X U = C.
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

// Empty, which moves nothing, unless the order is to be reversed.
Matrix order_of_lines(Workspace& gpu, Index count, bool is_reversed) {
  if (!is_reversed) return {};
  std::vector<int> order = ascending(count);
  std::ranges::reverse(order);
  return gpu.upload(order);
}

// L or U.
struct BlockTriangle {
  BlockTriangle(Workspace& gpu, const DeviceMatrix& matrix, bool is_lower) : starts(ascending(matrix.rows + 1)) {
    const Index n = matrix.rows, beside = is_complex(matrix.precision) || n == 1 ? 0 : 1;
    factor = {matrix, is_lower ? Band{.lowest = -beside} : Band{.highest = beside}};
    if (beside > 0) {
      const CpuMatrix couplings = gpu.read((is_lower ? matrix.columns({1, n}) : matrix.rows_in({1, n})).diagonal());
      const auto ends_pair = [&](Index i) { return i > 0 && i < n && couplings.real(0, i - 1) != 0; };
      // Blocks that overlap are not Schur's form.
      for (Index i = 1; i < n; ++i) Workspace::require(!ends_pair(i) || !ends_pair(i + 1));
      std::erase_if(starts, ends_pair);
    }
    starts_on_device = gpu.upload(starts);
  }

  [[nodiscard]] Range all_blocks() const { return {0, std::ssize(starts) - 1}; }
  [[nodiscard]] Range lines_of(Range blocks) const { return {starts[blocks.begin], starts[blocks.end]}; }

  Factor factor;
  std::vector<int> starts;  // of each diagonal block, and the end of the last
  DeviceMatrix starts_on_device;
};

struct SylvesterEquation {
  // For these blocks of X. A large part is halved, so that products do most of the work.
  void solve(Range down, Range across) const {  // NOLINT(misc-no-recursion)
    if (std::max(down.size(), across.size()) <= 4 * gpu.tile_edge()) return substitute(down, across);
    const bool halves_rows = down.size() > across.size();
    const Range whole = halves_rows ? down : across;
    const Range first{whole.begin, whole.begin + whole.size() / 2}, second{first.end, whole.end};
    const auto part = [&](Range half) {
      return x.block({l.lines_of(halves_rows ? half : down), u.lines_of(halves_rows ? across : half)});
    };
    const auto solve_part = [&](Range half) {  // NOLINT(misc-no-recursion)
      halves_rows ? solve(half, across) : solve(down, half);
    };
    solve_part(first);
    multiply(gpu, {.alpha = -1,
                   .beta = 1,
                   .a = halves_rows ? l.factor.matrix.block({l.lines_of(second), l.lines_of(first)}) : part(first),
                   .b = halves_rows ? part(first) : u.factor.matrix.block({u.lines_of(first), u.lines_of(second)}),
                   .c = part(second)});
    solve_part(second);
  }

  void substitute(Range down, Range across) const {
    for (Index antidiagonal = 0; antidiagonal < down.size() + across.size() - 1; ++antidiagonal) {
      gpu.run({gpu::kernels::SolveAntidiagonal{l.factor.matrix.array(), u.factor.matrix.array(), x.array(),
                                               l.starts_on_device.integers() + down.begin,
                                               u.starts_on_device.integers() + across.begin, down.size(), across.size(),
                                               antidiagonal, inverse_pivot.peaks()},
               is_complex(x.precision)});
    }
  }

  // `of_c` is C^H probes. Declines a solution so large that the host might have scaled it.
  void check(const DeviceMatrix& probes, const DeviceMatrix& of_c) const {
    const DeviceMatrix of_l = times(gpu, Op::adjoint, l.factor, probes), of_x = times(gpu, Op::adjoint, {x}, probes);
    const DeviceMatrix total = times(gpu, Op::adjoint, u.factor, of_x);
    const Lines columns(Sketch(gpu, of_x), x.rows);
    Workspace::require(is_moderate(columns.longest(), gpu.callers_precision()));
    const double size = Sketch(gpu, of_l).largest_sum() + Sketch(gpu, total).largest_sum();
    add_sketch(gpu, Op::adjoint, {x}, of_l, total, true);
    check_equal(gpu, Check::residual, gpu.read(total), gpu.read(of_c),
                limit(gpu, x.rows + x.cols) * size * columns.longest());
  }

  Workspace& gpu;
  BlockTriangle l, u;
  DeviceMatrix x, inverse_pivot;
};

}  // namespace

void trsyl(Workspace& gpu, const lapack::Trsyl& call) {
  const DeviceMatrix a = gpu.upload(call.a), b = gpu.upload(call.b), c = gpu.upload(call.c);
  const double largest = std::max(norm_of(gpu, 'M', {a}), norm_of(gpu, 'M', {b}));
  const Matrix rows = order_of_lines(gpu, call.m, call.trana == 'N');
  const Matrix cols = order_of_lines(gpu, call.n, call.tranb != 'N');
  const auto op = [](char trans) { return trans == 'N' ? Op::none : Op::adjoint; };
  const DeviceMatrix l = gpu.copy_of(a, {.op = op(call.trana), .row_order = rows, .col_order = rows});
  const DeviceMatrix u = gpu.copy_of(
      b, {.factor = static_cast<double>(call.isgn), .op = op(call.tranb), .row_order = cols, .col_order = cols});
  const CopyOptions reordering{.row_order = rows, .col_order = cols};
  const SylvesterEquation equation{
      gpu, {gpu, l, true}, {gpu, u, false}, gpu.copy_of(c, reordering), gpu.zeros(1, 1, Precision::d)};

  const DeviceMatrix probes = random_probes(gpu, call.m), of_c = times(gpu, Op::adjoint, {equation.x}, probes);
  equation.solve(equation.l.all_blocks(), equation.u.all_blocks());
  // The host replaces a pivot below a rounding error of the largest element, and reports that in `info`.
  Workspace::require(noise(gpu) * largest * gpu.read(equation.inverse_pivot).real(0) < 1);
  equation.check(probes, of_c);
  gpu.copy(equation.x, c, reordering);
  gpu.commit({{c, call.c}, {gpu.upload(std::array{1.0}), call.scale}});
}

}  // namespace gpublas::solvers
