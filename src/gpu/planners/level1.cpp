// Vectors stream through the device in segments, each a job.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

// cuBLAS's nrm2 scales the elements, which rounds them: [3, 4, 5] comes out a unit wrong. So a segment's squares are
// also summed plainly, and that sum counts unless it is out of range. These are the rows of its partial results.
constexpr Range kPlainSquares{0, 2};
constexpr Range kScaledNorm{2, 4};

Index partial_rows(const Call& call) { return call.routine == Routine::nrm2 ? kScaledNorm.end : 1; }

std::optional<Layout> level1_layout(const Task& task, const Resources& resources) {
  const Call& call = task.call;
  const auto is_streamed = [&](Role role) { return task.travels(role) && (role != Role::c || !call.is_reduction()); };
  const Index most = resources.grain.chunk_bytes / call.a.element_size;
  Index length = std::ranges::any_of(kRoles, is_streamed) ? std::min(call.a.cols, most) : call.a.cols;
  for (; length > 0; length /= 2) {
    Layout layout{.block_rows = 1, .block_cols = length, .devices = resources.devices};
    for (const Role role : kRoles)
      layout.spaces[role] =
          OperandSpace::in_slots(task, role, OperandSpace::kInputSlots, role == Role::c ? partial_rows(call) : 1,
                                 is_streamed(role) ? length : 1);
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
    const Index rows = partial_rows(task.call);
    partials_.resize(static_cast<std::size_t>(rows * jobs() * result_.element_size));
    task_.call.c = {partials_.data(), rows, jobs(), rows, result_.element_size};
  }

  [[nodiscard]] Index jobs() const override { return ceil_div(task_.call.a.cols, layout_.block_cols); }
  [[nodiscard]] Region output_of(Index job) const override {
    return task_.call.is_reduction() ? Region{{0, task_.call.c.rows}, {job, job + 1}} : segment(job);
  }

  void write(Index job, PlanBuilder& builder) const override {
    builder.open_output(output_of(job));
    if (loads_output(task_.call)) builder.load_output(output_of(job));
    for_each_piece(output_of(job), [&builder](const Piece& piece) { builder.launch(piece); });
    builder.store_output(output_of(job));
  }

  void compute(const Region& region, Fallback fallback) const override {
    for_each_piece(region, [this, fallback](const Piece& piece) {
      Call call = in_place(task_.call, piece);
      if (!call.has_array(Role::a)) call.a = call.c;
      fallback(call);
    });
  }

  void conclude() const override {
    if (task_.call.is_reduction()) with_type(task_.call.precision, [this]<class T>(T) { combine<T>(); });
  }

 private:
  [[nodiscard]] Region segment(Index job) const {
    return {{0, 1}, {job * layout_.block_cols, std::min((job + 1) * layout_.block_cols, task_.call.a.cols)}};
  }

  void for_each_piece(const Region& output, const VisitPiece& visit) const {
    const Call& call = task_.call;
    const Region elements = call.is_reduction() ? segment(output.cols.begin) : output;
    const auto block = [&](Role role) { return call.has_array(role) ? Block{role, elements} : Block(); };
    if (call.routine != Routine::nrm2) return visit({call, {{block(Role::a), block(Role::b), {Role::c, output}}}});
    visit({call, {{block(Role::a), {}, {Role::c, {kScaledNorm, output.cols}}}}});
    Call squares = call;
    squares.routine = is_complex(call.precision) ? Routine::dotc : Routine::dot;
    visit({squares, {{block(Role::a), block(Role::a), {Role::c, {kPlainSquares, output.cols}}}}});
  }

  // Partial results are combined in order and in a wider type, so ties go to the first and squares do not overflow.
  template <class T>
  void combine() const {
    switch (task_.call.routine) {
      case Routine::iamax:
      case Routine::iamin: result_.at<Index>(0, 0) = best_position<T>() + 1; break;
      case Routine::nrm2: result_.at<Real<T>>(0, 0) = static_cast<Real<T>>(std::sqrt(sum_of_squares<Real<T>>())); break;
      case Routine::asum: result_.at<Real<T>>(0, 0) = static_cast<Real<T>>(sum<Real<T>>(0)); break;
      default:
        for (int part = 0; part < kParts<T>; ++part)
          result_.at<Real<T>>(part, 0) = static_cast<Real<T>>(sum<Real<T>>(part));
    }
  }

  // Of the real or the imaginary parts.
  template <class R>
  [[nodiscard]] Wider<R> sum(int part) const {
    Wider<R> total = 0;
    for (Index job = 0; job < jobs(); ++job) total += task_.call.c.block(output_of(job)).template at<R>(part, 0);
    return total;
  }

  template <class R>
  [[nodiscard]] Wider<R> sum_of_squares() const {
    Wider<R> total = 0;
    for (Index job = 0; job < jobs(); ++job) {
      const R plain = task_.call.c.template at<R>(kPlainSquares.begin, job);
      const Wider<R> norm = task_.call.c.template at<R>(kScaledNorm.begin, job);
      total += std::isfinite(plain) && plain > std::sqrt(std::numeric_limits<R>::min()) ? plain : norm * norm;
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
