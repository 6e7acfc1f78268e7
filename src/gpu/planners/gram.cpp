#include "gpu/planners/gram.h"

#include "gpu/planners/planner.h"
#include "gpu/planners/product.h"
#include "gpu/planners/product_layout.h"

namespace gpublas::gpu {
namespace {

bool is_hermitian(const Call& gram) { return conjugates(gram.op_a) || conjugates(gram.op_b); }

kernels::Batch batch_of(const Call& call, const Matrix& first, const Repeat& repeat, Role role) {
  return {
      {first.data, first.rows, first.cols, first.ld, is_double(call.precision)}, repeat.count, repeat.strides[role]};
}

// The rank-k update that gives the lower triangle, in working memory.
Task triangle_of(Task task) {
  task.call.routine = is_hermitian(task.call) ? Routine::herk : Routine::syrk;
  task.call.uplo = Uplo::lower;
  task.call.beta = Scalar();
  task.where[Role::b] = task.where[Role::c] = {};
  return task;
}

std::optional<Layout> gram_layout(const Task& task, const Resources& resources) {
  std::optional<Layout> layout = product_layout(triangle_of(task), resources, 2 * OperandSpace::kOutputSlots);
  if (!layout) return std::nullopt;
  layout->spaces[Role::b].times_sent = 0;
  layout->share_of_flops = 0.5;
  layout->has_own_kernels = true;
  return layout;
}

// A job is a block of the triangle, and the mirror image of what it has left of the diagonal.
class GramSchedule final : public ProductSchedule {
 public:
  GramSchedule(const Task& task, const Layout& layout, const Resources& resources)
      : ProductSchedule(task, triangle_of(task), layout, resources) {}

  void write(Index job, PlanBuilder& builder) const override {
    const Region block = output_of(job), image = image_of(block);
    sum_block(job, builder);
    if (const Range diagonal = block.rows.within(block.cols); diagonal.size() > 0) {
      const Tile square = builder.fetch({Role::c, {diagonal, diagonal}});
      mirror(task_.call, square, square, builder);
    }
    deliver(block, builder);
    if (image.area() == 0) return;
    const Tile original = builder.fetch({Role::c, {image.cols, image.rows}});
    builder.open_output(image);
    mirror(task_.call, original, builder.fetch({Role::c, image}), builder);
    deliver(image, builder);
  }

  void compute_job(Index job, Fallback fallback) const override {
    compute(output_of(job), fallback);
    compute(image_of(output_of(job)), fallback);
  }

 private:
  static Region image_of(const Region& block) {
    return {{block.cols.begin, std::min(block.cols.end, block.rows.begin)}, block.rows};
  }

  void deliver(const Region& region, PlanBuilder& builder) const {
    if (task_.travels(Role::c)) return builder.store_output(region);
    add_to_output(task_.call, builder.fetch({Role::c, region}), task_.call.c.block(region), builder);
  }
};

}  // namespace

bool is_gram(const Call& call) {
  if (call.routine != Routine::gemm || call.a.data != call.b.data || call.a.ld != call.b.ld ||
      call.c.rows != call.c.cols || transposes(call.op_a) == transposes(call.op_b))
    return false;
  return !is_hermitian(call) ||
         with_type(call.precision, [&]<class T>(T) { return std::imag(call.alpha.as<T>()) == 0; });
}

void mirror(const Call& gram, const Tile& from, const Tile& to, PlanBuilder& builder, const Repeat& repeat) {
  const kernels::Mirror kernel{batch_of(gram, from.matrix, repeat, Role::a), batch_of(gram, to.matrix, repeat, Role::c),
                               is_hermitian(gram)};
  builder.plan().launch(builder.queue(), {kernel, is_complex(gram.precision)}, from, to);
}

void add_to_output(const Call& gram, const Tile& from, const Matrix& to, PlanBuilder& builder, const Repeat& repeat) {
  const auto beta = with_type(gram.precision, [&]<class T>(T) { return std::complex<double>(gram.beta.as<T>()); });
  const kernels::AddScaled kernel{batch_of(gram, from.matrix, repeat, Role::a), batch_of(gram, to, repeat, Role::c),
                                  beta.real(), beta.imag()};
  builder.plan().launch(builder.queue(), {kernel, is_complex(gram.precision)}, from, {});
}

const Planner kGramPlanner{gram_layout, make_schedule<GramSchedule>};

}  // namespace gpublas::gpu
