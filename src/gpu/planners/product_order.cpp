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
  // A larger lead wins if it is forecast to be at most this much slower. Where the link sets the pace, the forecast
  // underestimates the cost of copying many thin strips. Where the GPU does, several leads nearly tie, and the smallest
  // leaves the GPU waiting if the link is a little slower than expected.
  [[nodiscard]] double tie_margin() const {
    return is_compute_bound() ? 0.003 * seconds() : 0.06 * forecast_.upload_seconds();
  }
  std::vector<ProductJob> take_jobs() { return std::move(jobs_); }

 private:
  // Thinner slices and strips touch a new page of the caller's memory for every few cache lines that they copy.
  static constexpr Index kParts = 16;
  [[nodiscard]] Index least_run() const { return 16 * edge_ / call_.c.element_size; }
  [[nodiscard]] Index least_slice() const { return std::max(k_ / kParts, std::min(least_run(), k_ / 4)); }
  [[nodiscard]] Index least_rows() const { return std::min(2 * least_run(), m_ / 4); }

  // cuBLAS's fastest kernel for floats has tiles of two edges.
  [[nodiscard]] Index tile(Index total) const { return total >= 16 * edge_ ? 2 * edge_ : edge_; }

  [[nodiscard]] bool is_compute_bound() const { return forecast_.compute_over_download(k_) >= 2; }
  [[nodiscard]] bool is_triangle() const { return call_.is_triangle(Role::c); }

  // About `step` past `from` by whole units, or `total` if little would remain.
  [[nodiscard]] static Index advance(Index from, Index step, Index total, Index unit) {
    step = std::max(unit, (step + unit / 2) / unit * unit);
    return total - from < step + step / 2 ? total : from + step;
  }

  // As near square as C allows, since that needs the least of A and B. But if all of one input is little, or is
  // resident, the lead spans it, so that each strip is whole columns or whole rows.
  [[nodiscard]] double lead_rows(double area) const {
    const double least = area / static_cast<double>(n_);
    if (is_triangle()) return std::sqrt(area);
    if (inputs_per_row_ * k_ * 2 * kParts <= n_) return static_cast<double>(m_);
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
    const Index least = sliced ? std::max(least_elements_ / per_term, least_slice()) : k_;
    forecast_.load(elements);
    for (Index done = 0; done < k_;) {
      const Index arrived = forecast_.headroom() / per_term;
      const Index end = advance(done, std::max(least, std::min(arrived, k_ / 4)), k_, edge_);
      forecast_.compute(sliced ? per_term * (end - done) : 0, elements, end - done);
      job.slice_ends.push_back(done = end);
    }
    forecast_.download(elements);
    jobs_.push_back(std::move(job));
  }

  [[nodiscard]] Index lead_length(double wanted, Index total) const {
    const Index length = round_up(std::max<Index>(1, std::llround(wanted) - tile(total) / 2), tile(total));
    return length + tile(total) > total ? total : length;
  }

  // cuBLAS is a tenth faster on wide strips, so one takes all that will have arrived, unless downloads would then fall
  // behind. The last ones taper, since nothing overlaps the final download.
  [[nodiscard]] Index strip_width(bool down, Index across, Index inputs) const {
    const Index left = is_triangle() ? n_ - cols_ : (m_ * n_ - rows_ * cols_) / across;
    Index width = std::max(is_triangle() ? n_ / kParts : m_ * n_ / kParts / across, down ? least_rows() : 0);
    if (is_compute_bound()) width = std::max(width, forecast_.headroom() / std::max<Index>(1, inputs * k_));
    return std::max({std::min(width, left / 2), least_elements_ / std::max(across, k_), 2 * edge_});
  }

  void add_strip() {
    const bool down = is_triangle() ? call_.uplo == Uplo::lower : cols_ == n_ || (rows_ < cols_ && rows_ < m_);
    Index across = down ? cols_ : rows_;
    Index& reached = down ? rows_ : cols_;
    const Index total = down ? m_ : n_;
    const Index inputs = is_triangle() ? inputs_per_row_ + inputs_per_col_ : down ? inputs_per_row_ : inputs_per_col_;
    const Range added{reached, advance(reached, strip_width(down, across, inputs), total, tile(total))};
    reached = added.end;
    if (is_triangle()) across = rows_ = cols_ = added.end;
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

// The largest lead that is forecast to be as fast as any.
std::vector<ProductJob> fastest_corner(const Task& task, const Resources& resources) {
  constexpr std::array kShares{1.0, 0.8, 0.64, 0.53, 0.43, 0.36, 0.25, 0.19, 0.14, 0.06, 0.02};
  std::vector<GrowingCorner> candidates;
  candidates.reserve(kShares.size());
  for (const double share : kShares) candidates.emplace_back(task, resources, share);
  const GrowingCorner& best = *std::ranges::min_element(candidates, {}, &GrowingCorner::seconds);
  const auto keeps_up = [&](const GrowingCorner& other) {
    return other.seconds() <= best.seconds() + best.tie_margin();
  };
  return std::ranges::find_if(candidates, keeps_up)->take_jobs();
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
  const auto streams = [&](Role role) { return layout.spaces[role].kind == OperandSpace::Kind::slots; };
  const bool has_steps_to_overlap = !task.is_in_crowd && layout.bytes() > resources.grain.step_bytes;
  return has_steps_to_overlap && layout.devices == 1 && std::ranges::none_of(kRoles, streams)
             ? fastest_corner(task, resources)
             : grid(task.call, layout);
}

}  // namespace gpublas::gpu
