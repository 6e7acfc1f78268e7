#include "gpu/planners/product_order.h"

#include <algorithm>
#include <cmath>

#include "gpu/planners/forecast.h"
#include "gpu/planners/product_layout.h"

namespace gpublas::gpu {
namespace {

// The order when all operands stay on the device.
//
// No element of C is complete until a whole row of A and column of B have arrived. So a lead block in C's corner is
// summed slice by slice while its panels arrive, which gives the GPU work at once. The finished corner then grows by
// strips, each needing one new panel, while earlier ones come down. A larger lead keeps the GPU busier; a smaller one
// starts the downloads sooner. So with a long k the lead is all of C, and with a short one it is next to nothing.
class GrowingCorner {
 public:
  GrowingCorner(const Task& task, const Resources& resources, double lead_share)
      : call_(task.call),
        m_(call_.c.rows),
        n_(call_.c.cols),
        k_(call_.depth()),
        edge_(resources.grain.tile_edge),
        least_elements_(ceil_div(resources.grain.step_bytes, call_.c.element_size)),
        forecast_(task, resources) {
    for (const Role input : {Role::a, Role::b}) {
      if (task.travels(input)) ++(feeds(call_, input).rows ? inputs_per_row_ : inputs_per_col_);
    }
    add_lead(lead_share);
    while (rows_ < m_ || cols_ < n_) add_strip();
  }

  [[nodiscard]] double seconds() const { return forecast_.seconds(); }
  std::vector<ProductJob> take_jobs() { return std::move(jobs_); }

 private:
  // Thinner slices and strips touch a new page of the caller's memory for every few cache lines that they copy.
  static constexpr Index kMostSlices = 16;
  static constexpr Index kMostStrips = 32;

  [[nodiscard]] bool is_triangle() const { return call_.is_triangle(Role::c); }

  // About `step` past `from` on a tile's edge, or `total` if little would remain.
  [[nodiscard]] Index advance(Index from, Index step, Index total) const {
    step = std::max(edge_, (step + edge_ / 2) / edge_ * edge_);
    return total - from < step + step / 2 ? total : from + step;
  }

  // As near square as C allows, since that needs the least of A and B. But if all of one input is little, or is
  // resident, the lead spans it, so that each strip is whole columns or whole rows.
  [[nodiscard]] double lead_rows(double area) const {
    const double least = area / static_cast<double>(n_);
    if (is_triangle()) return std::sqrt(area);
    if (inputs_per_row_ * k_ * kMostStrips <= n_) return static_cast<double>(m_);
    return inputs_per_col_ == 0 ? least : std::max(std::sqrt(area), least);
  }

  void add_lead(double share) {
    const double area = share * static_cast<double>(m_ * n_);
    rows_ = share < 1 ? lead_length(lead_rows(area), m_) : m_;
    cols_ = is_triangle() ? rows_ : share < 1 ? lead_length(area / static_cast<double>(rows_), n_) : n_;
    ProductJob job{{{0, rows_}, {0, cols_}}, {}};
    const Index elements = job.block.area() / (is_triangle() ? 2 : 1);
    const Index per_term = std::max<Index>(1, inputs_per_row_ * rows_ + inputs_per_col_ * cols_);
    const bool sliced = inputs_per_row_ + inputs_per_col_ > 0;
    const Index least = sliced ? std::max(least_elements_ / per_term, k_ / kMostSlices) : k_;
    forecast_.load(elements);
    for (Index done = 0; done < k_;) {
      const auto arrived = static_cast<Index>(forecast_.headroom() / static_cast<double>(per_term));
      const Index end = advance(done, std::max(least, std::min(arrived, k_ / 4)), k_);
      forecast_.compute(sliced ? per_term * (end - done) : 0, elements, end - done);
      job.slice_ends.push_back(done = end);
    }
    forecast_.download(elements);
    jobs_.push_back(std::move(job));
  }

  [[nodiscard]] Index lead_length(double wanted, Index total) const {
    const Index length = round_up(std::max<Index>(1, std::llround(wanted) - edge_ / 2), edge_);
    return length + edge_ > total ? total : length;
  }

  void add_strip() {
    const bool down = is_triangle() ? call_.uplo == Uplo::lower : cols_ == n_ || (rows_ < cols_ && rows_ < m_);
    Index across = down ? cols_ : rows_;
    Index& reached = down ? rows_ : cols_;
    const Index even = is_triangle() ? n_ / kMostStrips : m_ * n_ / kMostStrips / across;
    const Index width = std::max({even, least_elements_ / std::max(across, k_), 2 * edge_});
    const Range added{reached, advance(reached, width, down ? m_ : n_)};
    reached = added.end;
    if (is_triangle()) across = rows_ = cols_ = added.end;
    const Index inputs = is_triangle() ? inputs_per_row_ + inputs_per_col_ : down ? inputs_per_row_ : inputs_per_col_;
    const Region block = down ? Region{added, {0, across}} : Region{{0, across}, added};
    forecast_.load(block.area());
    forecast_.compute(inputs * added.size() * k_, block.area(), k_);
    forecast_.download(block.area());
    jobs_.push_back({block, {k_}});
  }

  const Call& call_;
  Index m_, n_, k_, edge_, least_elements_;
  Index inputs_per_row_ = 0, inputs_per_col_ = 0;  // that have to travel
  Index rows_ = 0, cols_ = 0;                      // the finished corner
  Forecast forecast_;
  std::vector<ProductJob> jobs_;
};

std::vector<ProductJob> fastest_corner(const Task& task, const Resources& resources) {
  std::vector<ProductJob> best;
  double least_seconds = HUGE_VAL;
  for (const double share : {1.0, 0.8, 0.64, 0.5, 0.36, 0.25, 0.14, 0.06, 0.02}) {
    GrowingCorner candidate(task, resources, share);
    if (candidate.seconds() >= least_seconds) continue;
    least_seconds = candidate.seconds();
    best = candidate.take_jobs();
  }
  return best;
}

std::vector<ProductJob> grid(const Call& call, const Layout& layout) {
  std::vector<Index> slice_ends;
  for_each_step({0, call.depth()}, layout.slice, [&](Range slice) { slice_ends.push_back(slice.end); });
  std::vector<ProductJob> jobs;
  for_each_step({0, call.c.cols}, layout.block_cols, [&](Range cols) {
    for_each_step({0, call.c.rows}, layout.block_rows, [&](Range rows) {
      const Region block = trim({rows, cols}, call.band(Role::c));
      if (block.area() > 0) jobs.push_back({block, slice_ends});
    });
  });
  return jobs;
}

}  // namespace

std::vector<ProductJob> order_product(const Task& task, const Layout& layout, const Resources& resources) {
  const auto streams = [&](Role role) { return layout.rooms[role].kind == Room::Kind::slots; };
  return layout.devices == 1 && std::ranges::none_of(kRoles, streams) ? fastest_corner(task, resources)
                                                                      : grid(task.call, layout);
}

}  // namespace gpublas::gpu
