#include "solvers/lu_panels.h"

#include "core/solver_arguments.h"
#include "solvers/products.h"

namespace gpublas::solvers {

LuPanels::LuPanels(Workspace& gpu, const DeviceMatrix& a, const DeviceMatrix& pivots)
    : gpu_(gpu), a_(a), pivots_(pivots) {
  const Index widest = std::min(width(gpu), pivots.rows);
  guarded_ = gpu.allocate(a.rows + widest, widest, double_of(a.precision));
  panel_pivots_ = gpu.allocate_integers(widest);
  sources_ = gpu.allocate_integers(2 * widest);
  top_ = gpu.allocate(widest, a.cols, a.precision);
  factorise({0, widest});
}

void LuPanels::finish() const {
  for_each_step({0, pivots_.rows}, width(gpu_), [&](Range panel) {
    if (panel.begin > 0) factorise(panel);
    eliminate(panel);
  });
}

void LuPanels::factorise(Range panel) const {
  const Index rows = a_.rows - panel.begin;
  const DeviceMatrix both = guarded_.corner(rows + panel.size(), panel.size());
  const DeviceMatrix guards = both.rows_in({rows, both.rows});
  gpu_.copy(a_.block({{panel.begin, a_.rows}, panel}), both.rows_in({0, rows}), {.ceiling = kCeiling});
  gpu_.fill(guards, 0);
  // Its square is a normal number, and the caller's precision can hold whatever is larger.
  gpu_.fill(guards.diagonal(), is_double(gpu_.callers_precision()) ? 0x1p-500 : 0x1p-120);
  gpu_.run(lapack::getrf(both.rows, both.cols, both, panel_pivots_), both.precision);
}

void LuPanels::eliminate(Range panel) const {
  const DeviceMatrix rest = a_.rows_in({panel.begin, a_.rows});
  const bool complex = is_complex(a_.precision), has_others = panel.size() < a_.cols;
  gpu_.run({gpu::kernels::TraceInterchanges{.pivots = panel_pivots_.integers(),
                                            .count = panel.size(),
                                            .rows = rest.rows,
                                            .shifted_pivots = pivots_.rows_in(panel).integers(),
                                            .shift = static_cast<int>(panel.begin),
                                            .sources = has_others ? sources_.integers() : nullptr}});
  if (has_others) {
    const DeviceMatrix top = top_.corner(panel.size(), a_.cols);
    gpu_.run({gpu::kernels::InterchangeRows{rest.array(), top.array(), sources_.integers()}, complex});
    gpu_.copy(top, a_.rows_in(panel));
  }
  gpu_.copy(guarded_, rest.columns(panel));

  const Range below{panel.end, a_.rows}, right{panel.end, a_.cols};
  const DeviceMatrix of_u = a_.block({panel, right});
  divide(gpu_, Side::left, Op::none, unit_lower(a_.block({panel, panel})), of_u);
  multiply(gpu_, {.alpha = -1, .beta = 1, .a = a_.block({below, panel}), .b = of_u, .c = a_.block({below, right})});
}

}  // namespace gpublas::solvers
