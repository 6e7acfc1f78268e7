// Many products of one shape. A job is a group of them, whose matrices lie side by side on the device and take one
// kernel. Regions of the output are those of all its matrices, side by side.
#include <algorithm>

#include "gpu/planners/gram.h"
#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

bool follows(const Matrix& first, const Matrix& next) { return next.data == first.address(0, first.cols); }

Index count_grams(const Task& task, Range products) {
  Call alike = task.call;
  alike.b.data = alike.a.data;
  Index count = 0;
  for (Index i = is_gram(alike) ? products.begin : products.end; i < products.end; ++i)
    count += is_gram(task.at(i)) ? 1 : 0;
  return count;
}

// Gram products are formed in working memory, wherever their outputs lie.
Task with_room_for_grams(Task task, Index grams) {
  if (grams > 0) task.where[Role::c] = {};
  return task;
}

// `slice` is the number of products in a group.
std::optional<Layout> batch_layout(const Task& batch, const Resources& resources) {
  const Index grams = count_grams(batch, {0, batch.count});
  const Task task = with_room_for_grams(batch, grams);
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
    Layout layout{.slice = group, .devices = resources.devices, .has_own_kernels = grams > 0};
    for (const Role role : kRoles)
      layout.spaces[role] =
          OperandSpace::in_slots(task, role, OperandSpace::kInputSlots, call[role].rows, call[role].cols * group);
    if (grams == task.count) layout.spaces[Role::b].times_sent = 0;
    // A transfer of its own costs each scattered matrix about a quarter of a step.
    layout.steps = static_cast<double>(ceil_div(task.count, group) + ceil_div(scattered * task.count, 4));
    if (layout.bytes() <= resources.memory) return layout;
  }
  return std::nullopt;
}

class BatchSchedule final : public Schedule {
 public:
  BatchSchedule(const Task& task, const Layout& layout, const Resources& resources)
      : Schedule(task, layout), edge_(resources.grain.tile_edge) {}

  [[nodiscard]] Index jobs() const override { return ceil_div(task_.count, layout_.slice); }
  [[nodiscard]] Region output_of(Index job) const override { return side_by_side(Role::c, group(job)); }

  void write(Index job, PlanBuilder& builder) const override {
    const Range products = group(job);
    const Index grams = count_grams(task_, products);
    PerRole<Tile> slots;
    for (const Role role : kRoles) {
      if (role == Role::b && grams == products.size() && task_.travels(Role::a)) {
        slots[role] = slots[Role::a];
      } else if (task_.travels(role) || (role == Role::c && grams > 0)) {
        slots[role] = gather(role, products, builder);
      }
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
      Matrix on_cpu = matrix(role, run.begin);
      for (; run.end < products.end && follows(on_cpu, matrix(role, run.end)); ++run.end)
        on_cpu.cols += task_.call[role].cols;
      const Region region = side_by_side(role, run);
      TransferStep step = builder.transfer(role, on_cpu, slot.block(region.from(side_by_side(role, products))));
      step.of_output = region;
      visit(step);
    }
  }

  // Runs as many of `rest` as are alike and lie evenly spaced on the device, and returns that number.
  Index launch(Range rest, Range products, const PerRole<Tile>& slots, PlanBuilder& builder) const {
    const auto is_gram_at = [&](Index product) { return layout_.has_own_kernels && is_gram(task_.at(product)); };
    const bool are_grams = is_gram_at(rest.begin);
    const auto is_in_slot = [&](Role role) { return task_.travels(role) || (role == Role::c && are_grams); };
    const auto on_device = [&](Role role, Index product) {
      if (!is_in_slot(role)) return builder.resident(role, matrix(role, product));
      const Matrix& all = slots[role].matrix;
      const Index position = all.cols == task_.call[role].cols ? 0 : product - products.begin;
      return all.block(side_by_side(role, {position, position + 1}));
    };
    const bool adds_to_output = are_grams && !task_.travels(Role::c);
    // Those of the roles, and then that of an output to which the product is added.
    const auto strides_to = [&](Index product) {
      std::array<Index, kRoles.size() + 1> strides{};
      for (const Role role : kRoles)
        strides[ordinal(role)] = on_device(role, product).data - on_device(role, product - 1).data;
      if (adds_to_output) strides.back() = matrix(Role::c, product).data - matrix(Role::c, product - 1).data;
      for (Index& stride : strides) stride /= task_.call.c.element_size;
      return strides;
    };
    const auto strides = rest.size() > 1 ? strides_to(rest.begin + 1) : decltype(strides_to(0))();
    Repeat repeat{1, {{strides[0], strides[1], strides[2]}}};
    while (repeat.count < rest.size() && std::ranges::min(strides) >= 0 &&
           strides_to(rest.begin + repeat.count) == strides && is_gram_at(rest.begin + repeat.count) == are_grams) {
      ++repeat.count;
    }
    PerRole<Tile> tiles;
    for (const Role role : kRoles) {
      const Region touched = is_in_slot(role) ? slots[role].region : task_.call[role].whole();
      tiles[role] = {on_device(role, rest.begin), is_in_slot(role) ? slots[role].buffer : 0, touched};
    }
    Call call = task_.call;
    if (is_in_slot(Role::c)) call.beta = Scalar();
    are_grams ? launch_grams(call, tiles, repeat, builder)
              : builder.plan().launch(builder.queue(), call, tiles, repeat);
    if (adds_to_output) {
      add_to_output(task_.call, tiles[Role::c], matrix(Role::c, rest.begin), builder,
                    {repeat.count, {{strides[2], 0, strides.back()}}});
    }
    return repeat.count;
  }

  // cuBLAS has no batched syrk, so the lower triangles are computed as staircases.
  void launch_grams(const Call& call, const PerRole<Tile>& tiles, const Repeat& repeat, PlanBuilder& builder) const {
    constexpr Index kMostStairs = 8;
    const Index width = round_up(ceil_div(call.c.cols, kMostStairs), edge_);
    const Range terms{0, call.depth()};
    for_each_stair(call.c.whole(), {.lowest = 0}, width, [&](const Region& stair) {
      const PerRole<Region> parts{{stored(call.op_a, stair.rows, terms), stored(call.op_b, terms, stair.cols), stair}};
      PerRole<Tile> own = tiles;
      for (const Role role : kRoles) own[role].matrix = tiles[role].matrix.block(parts[role]);
      builder.plan().launch(builder.queue(), call, own, repeat);
    });
    const Index stride = repeat.strides[Role::c];
    mirror(call, tiles[Role::c], tiles[Role::c], builder, {repeat.count, {{stride, 0, stride}}});
  }

  Index edge_;
};

}  // namespace

const Planner kBatchPlanner{batch_layout, make_schedule<BatchSchedule>};

}  // namespace gpublas::gpu
