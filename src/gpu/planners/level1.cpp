// Vectors stream through the device in segments, each a job.
#include <algorithm>
#include <cmath>
#include <vector>

#include "gpu/planners/schedule.h"

namespace gpublas::gpu {
namespace {

std::optional<Layout> level1_layout(const Task& task, const Resources& resources) {
  const Call& call = task.call;
  const auto is_streamed = [&](Role role) { return task.travels(role) && (role != Role::c || !call.is_reduction()); };
  const Index most = resources.grain.chunk_bytes / call.a.element_size;
  Index length = std::ranges::any_of(kRoles, is_streamed) ? std::min(call.a.cols, most) : call.a.cols;
  for (; length > 0; length /= 2) {
    Layout layout{.block_rows = 1, .block_cols = length, .devices = resources.devices};
    for (const Role role : kRoles)
      layout.rooms[role] = Room::in_slots(task, role, Room::kInputSlots, 1, is_streamed(role) ? length : 1);
    layout.steps = static_cast<double>(ceil_div(call.a.cols, length));
    if (layout.bytes() <= resources.memory) return layout;
  }
  return std::nullopt;
}

class Level1Schedule final : public Schedule {
 public:
  Level1Schedule(const Task& task, const Layout& layout, const Resources& /*resources*/)
      : Schedule(task, layout), result_(task.call.c) {
    if (!task.call.is_reduction()) return;
    partials_.resize(static_cast<std::size_t>(jobs() * result_.element_size));
    task_.call.c = {partials_.data(), 1, jobs(), 1, result_.element_size};
  }

  [[nodiscard]] Index jobs() const override { return ceil_div(task_.call.a.cols, layout_.block_cols); }
  [[nodiscard]] Region output_of(Index job) const override {
    return task_.call.is_reduction() ? Region{{0, 1}, {job, job + 1}} : segment(job);
  }

  void write(Index job, Stage& stage) const override {
    stage.open_output(output_of(job));
    if (loads_output(task_.call)) stage.load_output(output_of(job));
    stage.launch(piece(output_of(job)));
    stage.store_output(output_of(job));
  }

  void compute(const Region& region, Fallback fallback) const override {
    Call call = in_place(task_.call, piece(region));
    if (!call.has_array(Role::a)) call.a = call.c;
    fallback(call);
  }

  void conclude() const override {
    if (task_.call.is_reduction()) with_type(task_.call.precision, [this]<class T>(T) { combine<T>(); });
  }

 private:
  [[nodiscard]] Region segment(Index job) const {
    return {{0, 1}, {job * layout_.block_cols, std::min((job + 1) * layout_.block_cols, task_.call.a.cols)}};
  }

  [[nodiscard]] Piece piece(const Region& output) const {
    const Call& call = task_.call;
    const Region elements = call.is_reduction() ? segment(output.cols.begin) : output;
    const auto block = [&](Role role) { return call.has_array(role) ? Block{role, elements} : Block(); };
    return {call, {{block(Role::a), block(Role::b), {Role::c, output}}}};
  }

  // Partial results are combined in order and in a wider type, so ties go to the first and squares do not overflow.
  template <class T>
  void combine() const {
    switch (task_.call.routine) {
      case Routine::iamax:
      case Routine::iamin: result_.at<Index>(0, 0) = best_position<T>() + 1; break;
      case Routine::nrm2: result_.at<Real<T>>(0, 0) = static_cast<Real<T>>(std::sqrt(sum<Real<T>>(0, true))); break;
      case Routine::asum: result_.at<Real<T>>(0, 0) = static_cast<Real<T>>(sum<Real<T>>(0, false)); break;
      default:
        for (int part = 0; part < kParts<T>; ++part)
          result_.at<Real<T>>(part, 0) = static_cast<Real<T>>(sum<Real<T>>(part, false));
    }
  }

  // Of the real or the imaginary parts.
  template <class R>
  [[nodiscard]] Wider<R> sum(int part, bool squared) const {
    Wider<R> total = 0;
    for (Index job = 0; job < jobs(); ++job) {
      const Wider<R> partial = task_.call.c.block(output_of(job)).template at<R>(part, 0);
      total += squared ? partial * partial : partial;
    }
    return total;
  }

  // With one segment the vector is not read, as it may be on the device.
  template <class T>
  [[nodiscard]] Index best_position() const {
    const Call& call = task_.call;
    const auto position = [&](Index job) {
      // With NaN in a segment, cuBLAS's answer is unspecified, and must not lead outside the vector.
      const Range own = segment(job).cols;
      return own.begin + std::clamp<Index>(call.c.at<Index>(0, job), 1, own.size()) - 1;
    };
    const auto score = [&](Index i) {
      return Real<T>(call.routine == Routine::iamax ? 1 : -1) * magnitude(call.a.at<T>(0, i));
    };
    Index best = position(0);
    for (Index job = 1; job < jobs(); ++job) {
      if (score(position(job)) > score(best)) best = position(job);
    }
    return best;
  }

  Matrix result_;
  std::vector<std::byte> partials_;
};

}  // namespace

const Planner kLevel1Planner{level1_layout, make_schedule<Level1Schedule>};

}  // namespace gpublas::gpu
