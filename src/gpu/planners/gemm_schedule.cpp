#include "gpu/planners/gemm_schedule.h"

#include <algorithm>
#include <cmath>

#include "gpu/planners/forecast.h"

namespace gpublas::gpu {
namespace {

// The schedule when all operands stay on the device.
//
// No element of C is complete until a whole row of A and column of B have arrived. So a lead block in C's corner is
// summed slice by slice while its panels arrive, which gives the GPU work at once. The finished corner then grows by
// strips, each needing one new panel, while earlier ones come down. A larger lead keeps the GPU busier; a smaller one
// starts the downloads sooner.
class GrowingCorner {
 public:
  GrowingCorner(const Call& call, const Resources& resources, double lead_share)
      : m_(call.c.rows),
        n_(call.c.cols),
        k_(call.depth()),
        edge_(resources.grain.tile_edge),
        least_elements_(ceil_div(resources.grain.step_bytes, call.c.element_size)),
        forecast_(call, resources) {
    add_lead(lead_share);
    while (rows_ < m_ || cols_ < n_) add_strip();
  }

  [[nodiscard]] double seconds() const { return forecast_.seconds(); }
  std::vector<GemmJob> take_jobs() { return std::move(jobs_); }

 private:
  // Thinner slices and strips touch a new page of the caller's memory for every few cache lines that they copy.
  static constexpr Index kMostSlices = 16;
  static constexpr Index kMostStrips = 32;

  // About `step` past `from` on a tile's edge, or `total` if little would remain.
  [[nodiscard]] Index advance(Index from, Index step, Index total) const {
    step = std::max(edge_, (step + edge_ / 2) / edge_ * edge_);
    return total - from < step + step / 2 ? total : from + step;
  }

  // As near square as C allows, since that needs the least of A and B.
  void add_lead(double share) {
    const double area = share * static_cast<double>(m_ * n_);
    const double rows = std::max(std::sqrt(area), area / static_cast<double>(n_));
    rows_ = share < 1 ? lead_length(rows, m_) : m_;
    cols_ = share < 1 ? lead_length(area / static_cast<double>(rows_), n_) : n_;
    GemmJob job{{{0, rows_}, {0, cols_}}, {}};
    const Index per_term = rows_ + cols_;
    const Index least = std::max(least_elements_ / per_term, k_ / kMostSlices);
    for (Index done = 0; done < k_;) {
      const auto arrived = static_cast<Index>(forecast_.headroom() / static_cast<double>(per_term));
      const Index end = advance(done, std::max(least, std::min(arrived, k_ / 4)), k_);
      forecast_.compute(per_term * (end - done), job.block, end - done);
      job.slice_ends.push_back(done = end);
    }
    add(std::move(job));
  }

  [[nodiscard]] Index lead_length(double wanted, Index total) const {
    const Index length = round_up(std::max<Index>(1, std::llround(wanted) - edge_ / 2), edge_);
    return length + edge_ > total ? total : length;
  }

  void add_strip() {
    const bool down = cols_ == n_ || (rows_ < cols_ && rows_ < m_);
    const Index across = down ? cols_ : rows_;
    Index& reached = down ? rows_ : cols_;
    const Index width = std::max({m_ * n_ / kMostStrips / across, least_elements_ / std::max(across, k_), 2 * edge_});
    const Range added{reached, advance(reached, width, down ? m_ : n_)};
    const Region block = down ? Region{added, {0, across}} : Region{{0, across}, added};
    reached = added.end;
    forecast_.compute(added.size() * k_, block, k_);
    add({block, {k_}});
  }

  void add(GemmJob job) {
    forecast_.download(job.block);
    jobs_.push_back(std::move(job));
  }

  Index m_, n_, k_, edge_, least_elements_;
  Index rows_ = 0, cols_ = 0;  // the finished corner
  Forecast forecast_;
  std::vector<GemmJob> jobs_;
};

std::vector<GemmJob> fastest_corner(const Call& call, const Resources& resources) {
  GrowingCorner best(call, resources, 1);
  for (const double share : {0.8, 0.64, 0.5, 0.36, 0.25, 0.14, 0.06, 0.02}) {
    GrowingCorner candidate(call, resources, share);
    if (candidate.seconds() < best.seconds()) best = std::move(candidate);
  }
  return best.take_jobs();
}

std::vector<GemmJob> grid(const Call& call, const GemmLayout& layout) {
  std::vector<Index> slice_ends;
  for (Index done = 0; done < call.depth();) slice_ends.push_back(done = std::min(done + layout.slice, call.depth()));
  std::vector<GemmJob> jobs;
  for (Index col = 0; col < call.c.cols; col += layout.block_cols) {
    for (Index row = 0; row < call.c.rows; row += layout.block_rows) {
      const Range rows{row, std::min(row + layout.block_rows, call.c.rows)};
      const Range cols{col, std::min(col + layout.block_cols, call.c.cols)};
      jobs.push_back({{rows, cols}, slice_ends});
    }
  }
  return jobs;
}

}  // namespace

std::vector<GemmJob> schedule_gemm(const Call& call, const GemmLayout& layout, const Resources& resources) {
  return layout.all_stay() ? fastest_corner(call, resources) : grid(call, layout);
}

}  // namespace gpublas::gpu
