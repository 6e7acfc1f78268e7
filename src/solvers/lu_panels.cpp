#include "solvers/lu_panels.h"

#include "core/solver_arguments.h"
#include "solvers/products.h"

namespace gpublas::solvers {

LuPanels::LuPanels(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& pivots)
    : gpu_(gpu), a_(a), pivots_(pivots) {
  const Index widest = std::min(width(gpu), pivots.rows);
  guarded_ = gpu.allocate(a.rows + widest, widest, double_of(a.precision));
  panel_pivots_ = gpu.allocate_integers(widest);
  sources_ = gpu.allocate_integers(2 * pivots.rows);
  top_ = gpu.allocate(widest, a.cols, a.precision);
}

void LuPanels::begin(Range first) const { advance(first, first.end); }

void LuPanels::catch_up(Range first) const {
  const Range others{first.end, a_.cols};
  for_each_step(first, width(gpu_), [&](Range panel) { interchange(panel, others); });
  eliminate(first, others);
}

void LuPanels::advance(Range next, Index cols) const {
  for_each_step(next, width(gpu_), [&](Range panel) {
    factorise(panel);
    if (panel.size() < cols) interchange(panel, {0, cols});
    gpu_.copy(guarded_, a_.block({{panel.begin, a_.rows}, panel}));
    eliminate(panel, {panel.end, cols});
  });
}

void LuPanels::factorise(Range panel) const {
  const Index rows = a_.rows - panel.begin;
  const DeviceMatrix both = guarded_.corner(rows + panel.size(), panel.size());
  const DeviceMatrix guards = both.rows_in({rows, both.rows});
  gpu_.copy(a_.block({{panel.begin, a_.rows}, panel}), both.rows_in({0, rows}), {.ceiling = kCeiling});
  gpu_.fill(guards, 0);
  // The guard's square does not underflow, and any pivot above it is a normal number in the caller's precision.
  gpu_.fill(guards.diagonal(), is_double(gpu_.callers_precision()) ? 0x1p-500 : 0x1p-120);
  gpu_.run(lapack::getrf(both.rows, both.cols, both, panel_pivots_), both.precision);
  gpu_.run({gpu::kernels::TraceInterchanges{.pivots = panel_pivots_.integers(),
                                            .count = panel.size(),
                                            .rows = rows,
                                            .shifted_pivots = pivots_.rows_in(panel).integers(),
                                            .shift = static_cast<int>(panel.begin),
                                            .sources = panel.size() < a_.cols ? sources_of(panel) : nullptr}});
}

void LuPanels::interchange(Range panel, Range columns) const {
  const DeviceMatrix rest = a_.block({{panel.begin, a_.rows}, columns}), top = top_.corner(panel.size(), rest.cols);
  gpu_.run({gpu::kernels::InterchangeRows{rest.array(), top.array(), sources_of(panel)}, is_complex(a_.precision)});
  gpu_.copy(top, a_.block({panel, columns}));
}

void LuPanels::eliminate(Range done, Range columns) const {
  const Range below{done.end, a_.rows};
  const DeviceMatrix of_u = a_.block({done, columns});
  divide(gpu_, Side::left, Op::none, unit_lower(a_.block({done, done})), of_u);
  multiply(gpu_, {.alpha = -1, .beta = 1, .a = a_.block({below, done}), .b = of_u, .c = a_.block({below, columns})});
}

}  // namespace gpublas::solvers
