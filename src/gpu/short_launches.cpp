#include "gpu/short_launches.h"

#include "gpu/plan/pieces.h"

namespace gpublas::gpu {

void for_each_short_launch(const Call& call, const Repeat& repeat, double most_flops,
                           const std::function<void(const Call&, const Repeat&)>& visit) {
  const double share = most_flops / (call.flops() * static_cast<double>(repeat.count));
  if (level(call.routine) != 3 || share >= 1) return visit(call, repeat);
  const auto part_of = [](Index whole, double own_share) {
    return std::max<Index>(1, static_cast<Index>(own_share * static_cast<double>(whole)));
  };
  if (repeat.count > 1) {
    return for_each_step({0, repeat.count}, part_of(repeat.count, share), [&](Range products) {
      Call first = call;
      for (const Role role : kRoles)
        first[role].data += products.begin * repeat.strides[role] * call[role].element_size;
      const Repeat own{products.size(), repeat.strides};
      own.count > 1 ? visit(first, own) : for_each_short_launch(first, own, most_flops, visit);
    });
  }
  // A triangular routine's right-hand sides are independent, and so are the columns of any other's output.
  const bool is_triangular = traits(call.routine).planner == PlannerKind::triangular;
  const bool cuts_rows = is_triangular && !lines_are_rows(call);
  const auto [rows, cols] = call.c.whole();
  const Range whole = cuts_rows ? rows : cols;
  // The longest columns of a triangle have twice the mean length.
  for_each_step(whole, part_of(whole.size(), call.is_triangle(Role::c) ? share / 2 : share), [&](Range own) {
    const Region block = cuts_rows ? Region{own, call.c.whole().cols} : Region{call.c.whole().rows, own};
    if (!is_triangular)
      return for_each_product_piece(call, block, {0, call.depth()}, 0,
                                    [&](const Piece& piece) { visit(in_place(call, piece), {}); });
    Call part = call;
    part.c = call.c.block(block);
    visit(part, {});
  });
}

}  // namespace gpublas::gpu
