// Many products of one shape. A job is a group of them, whose matrices lie side by side on the device and take one
// kernel. Regions of the output are those of all its matrices, side by side.
#include <algorithm>

#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

bool follows(const Matrix& first, const Matrix& next) { return next.data == first.address(0, first.cols); }

// `slice` is the number of products in a group.
std::optional<Layout> batch_layout(const Task& task, const Resources& resources) {
  const Call& call = task.call;
  const Call second = task.at(1);
  Index bytes = 0;
  Index scattered = 0;
  for (const Role role : kRoles) {
    if (!task.travels(role)) continue;
    bytes += call[role].bytes();
    if (second[role].data != call[role].data && !follows(call[role], second[role])) ++scattered;
  }
  // Such a product is better off with a schedule of its own, which starts on it before all of it has arrived.
  if (bytes > 2 * resources.grain.staging_bytes) return std::nullopt;
  const Index wanted =
      bytes == 0 ? task.count : std::min(ceil_div(task.count, 8), 3 * resources.grain.chunk_bytes / bytes);
  for (Index group = std::max<Index>(1, wanted); group > 0; group /= 2) {
    Layout layout{.slice = group, .devices = resources.devices};
    for (const Role role : kRoles)
      layout.spaces[role] =
          OperandSpace::in_slots(task, role, OperandSpace::kInputSlots, call[role].rows, call[role].cols * group);
    // A transfer of its own costs each scattered matrix about a quarter of a step.
    layout.steps = static_cast<double>(ceil_div(task.count, group) + ceil_div(scattered * task.count, 4));
    if (layout.bytes() <= resources.memory) return layout;
  }
  return std::nullopt;
}

class BatchSchedule final : public Schedule {
 public:
  BatchSchedule(const Task& task, const Layout& layout, const Resources& /*resources*/) : Schedule(task, layout) {}

  [[nodiscard]] Index jobs() const override { return ceil_div(task_.count, layout_.slice); }
  [[nodiscard]] Region output_of(Index job) const override { return side_by_side(Role::c, group(job)); }

  void write(Index job, PlanBuilder& builder) const override {
    const Range products = group(job);
    PerRole<Tile> slots;
    for (const Role role : kRoles) {
      if (task_.travels(role)) slots[role] = gather(role, products, builder);
    }
    for (Index first = products.begin; first < products.end;)
      first += launch({first, products.end}, products, slots, builder);
    if (!task_.travels(Role::c)) return;
    for_each_run(Role::c, products, slots[Role::c], builder, [&](TransferStep step) {
      step.direct = step.direct && !reads_output(task_.call);
      builder.plan().download(step);
    });
  }

  void compute(const Region& region, Fallback fallback) const override {
    for (Index product = region.cols.begin / task_.call.c.cols; product * task_.call.c.cols < region.cols.end;
         ++product) {
      const Region whole = side_by_side(Role::c, {product, product + 1});
      const Call call = task_.at(product);
      for_each_product_piece(call, region.within(whole).from(whole), {0, call.depth()}, 0,
                             [&call, fallback](const Piece& piece) { fallback(in_place(call, piece)); });
    }
  }

 private:
  [[nodiscard]] Range group(Index job) const {
    return {job * layout_.slice, std::min((job + 1) * layout_.slice, task_.count)};
  }
  [[nodiscard]] Matrix matrix(Role role, Index product) const { return task_.at(product)[role]; }
  [[nodiscard]] Region side_by_side(Role role, Range products) const {
    const Matrix& one = task_.call[role];
    return {{0, one.rows}, {products.begin * one.cols, products.end * one.cols}};
  }

  // A matrix that all the products share is sent once.
  Tile gather(Role role, Range products, PlanBuilder& builder) const {
    const Matrix first = matrix(role, products.begin);
    bool shared = role != Role::c;
    for (Index i = products.begin + 1; shared && i < products.end; ++i) shared = matrix(role, i).data == first.data;
    if (shared) return builder.fetch_into_slot(role, first, first.whole());
    const Tile slot = builder.take_slot(role, first.rows, first.cols * products.size());
    if (role != Role::c)
      for_each_run(role, products, slot, builder, [&](const TransferStep& step) { builder.plan().upload(step); });
    return slot;
  }

  // Matrices that lie side by side in the caller's memory too take one transfer.
  template <class Visit>
  void for_each_run(Role role, Range products, const Tile& slot, const PlanBuilder& builder, Visit visit) const {
    for (Range run{products.begin, products.begin}; run.end < products.end;) {
      run = {run.end, run.end + 1};
      Matrix host = matrix(role, run.begin);
      for (; run.end < products.end && follows(host, matrix(role, run.end)); ++run.end)
        host.cols += task_.call[role].cols;
      const Region region = side_by_side(role, run);
      TransferStep step = builder.transfer(role, host, slot.block(region.from(side_by_side(role, products))));
      step.of_output = region;
      visit(step);
    }
  }

  // Runs as many of `rest` as lie evenly spaced on the device, and returns that number.
  Index launch(Range rest, Range products, const PerRole<Tile>& slots, PlanBuilder& builder) const {
    const auto on_device = [&](Role role, Index product) {
      if (!task_.travels(role)) return builder.resident(role, matrix(role, product));
      const Matrix& all = slots[role].matrix;
      const Index position = all.cols == task_.call[role].cols ? 0 : product - products.begin;
      return all.block(side_by_side(role, {position, position + 1}));
    };
    const auto strides_to = [&](Index product) {
      PerRole<Index> strides;
      for (const Role role : kRoles)
        strides[role] = (on_device(role, product).data - on_device(role, product - 1).data) / task_.call.c.element_size;
      return strides.values;
    };
    Repeat repeat;
    if (rest.size() > 1) repeat.strides.values = strides_to(rest.begin + 1);
    while (repeat.count < rest.size() && std::ranges::min(repeat.strides.values) >= 0 &&
           strides_to(rest.begin + repeat.count) == repeat.strides.values) {
      ++repeat.count;
    }
    PerRole<Tile> tiles;
    for (const Role role : kRoles) {
      const Region touched = task_.travels(role) ? slots[role].region : task_.call[role].whole();
      tiles[role] = {on_device(role, rest.begin), slots[role].buffer, touched};
    }
    Call call = task_.call;
    if (task_.travels(Role::c)) call.beta = Scalar();
    builder.plan().launch(builder.queue(), call, tiles, repeat);
    return repeat.count;
  }
};

}  // namespace

const Planner kBatchPlanner{batch_layout, make_schedule<BatchSchedule>};

}  // namespace gpublas::gpu
