// A LAPACK call has its operands whole on one device, and runs in rounds: look at the matrix, factorise it, solve, and
// download. Each round reports back, and only the last writes to the caller's memory. So the host LAPACK finds the
// input intact whenever the result is not a plain success.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "gpu/planners/lapack_parts.h"
#include "gpu/planners/planner.h"

namespace gpublas::gpu {
namespace {

// The small arrays that lie side by side on the device and on the host, as ranges of bytes. A matrix is looked at
// through its column sums with irregular weights: they are finite only if it is, and have the sizes of its columns.
struct Report {
  explicit Report(const Call& call)
      : weights(next(call.a.rows * call.a.element_size)),
        vector(next(call.b.cols * vector_element_size(call))),
        sums(next(std::max(call.a.cols, call.c.cols) * call.a.element_size)),
        info(next(sizeof(int))) {}

  static Index vector_element_size(const Call& call) {
    return has_pivots(call.routine) ? Index{sizeof(int)} : call.b.element_size;
  }

  static constexpr Index kAlignment = 256;
  Index bytes = 0;
  Range weights, vector, sums, info;

 private:
  Range next(Index size) {
    const Index begin = std::exchange(bytes, round_up(bytes + size, kAlignment));
    return {begin, begin + size};
  }
};

std::optional<Index> lapack_workspace(const Task& task, Device& device) {
  Call call = matrix_part(task.call);
  call.a = padded(nullptr, call.a.rows, call.a.cols, call.a.element_size);
  return device.workspace(call);
}

std::optional<Layout> lapack_layout(const Task& task, const Resources& resources) {
  const Call& call = task.call;
  Layout layout{.scratch = Report::kAlignment + Report(call).bytes + task.workspace};
  for (const Role role : {Role::a, Role::c}) layout.spaces[role] = OperandSpace::whole(task, role);
  // Columns come down whole.
  const bool column_fits = 2 * call.a.rows * call.a.element_size <= resources.grain.staging_bytes;
  return column_fits && layout.bytes() <= resources.memory ? std::optional(layout) : std::nullopt;
}

class LapackSchedule final : public Schedule {
 public:
  LapackSchedule(const Task& task, const Layout& layout, const Resources& resources)
      : Schedule(task, layout), chunk_bytes_(resources.grain.chunk_bytes), report_(task.call), mirror_(report_.bytes) {
    with_type(call().precision, [this]<class T>(T) {
      for (Index i = 0; i < call().a.rows; ++i)
        array<T>(report_.weights)[i] =
            static_cast<Real<T>>(0.5 + 0x1p-32 * (static_cast<std::uint32_t>(i + 1) * 0x9E3779B1U));
    });
    if (call().has_array(Role::b) && !call().writes(Role::b)) take_vector();
  }

  [[nodiscard]] Index jobs() const override { return kRounds; }
  [[nodiscard]] bool is_sequential() const override { return true; }
  [[nodiscard]] bool has_declined() const override { return declined_; }
  // A region's first column is the number of those that come down before it.
  [[nodiscard]] Region output_of(Index /*job*/) const override { return {}; }

  void write(Index job, PlanBuilder& builder) const override {
    declined_ = declined_ || !with_type(call().precision, [&]<class T>(T) { return may_begin<T>(job); });
    if (declined_) return;
    if (job == kLook) look(builder);
    if (job == kFactorise && changes_matrix(call())) run(builder, matrix_part(call()), Role::a);
    // The right-hand sides travel while the matrix is factorised.
    if (job == kFactorise && solves(call())) builder.load_output(call().c.whole());
    if (job == kSolve && solves(call())) run(builder, solving_part(call()), Role::c);
    if (job == kStore) store(builder);
  }

  // The first region tells how far the GPU came, and all the rest is then computed at once.
  void compute(const Region& region, Fallback fallback) const override {
    if (!std::exchange(resumed_, true)) resume_lapack(call(), region.cols.begin, fallback);
  }

 private:
  enum Round : std::uint8_t { kLook, kFactorise, kSolve, kStore, kRounds };

  [[nodiscard]] const Call& call() const { return task_.call; }

  template <class T>
  [[nodiscard]] std::span<T> array(Range part) const {
    return {reinterpret_cast<T*>(mirror_.data() + part.begin), part.size() / sizeof(T)};
  }

  // Pivots are narrowed to 32 bits, and widened again.
  void take_vector() const {
    const Matrix& b = call().b;
    if (b.element_size == Report::vector_element_size(call()))
      return void(std::memcpy(mirror_.data() + report_.vector.begin, b.data, b.bytes()));
    std::ranges::transform(std::span(&b.at<Index>(0, 0), b.cols), array<int>(report_.vector).begin(),
                           [](Index pivot) { return static_cast<int>(pivot); });
  }
  void give_vector() const {
    const Matrix& b = call().b;
    if (b.element_size == Report::vector_element_size(call()))
      return void(std::memcpy(b.data, mirror_.data() + report_.vector.begin, b.bytes()));
    std::ranges::copy(array<int>(report_.vector), &b.at<Index>(0, 0));
  }

  template <class T>
  [[nodiscard]] bool may_begin(Index round) const {
    using Limits = std::numeric_limits<Real<T>>;
    const auto all = [&](Range part, auto test) { return std::ranges::all_of(array<Real<T>>(part), test); };
    if (round == kLook) return true;
    const bool has_vector = round > kFactorise || !call().writes(Role::b);
    if (has_vector && has_pivots(call().routine) && !pivots_are_in_order()) return false;
    if (round == kFactorise) {
      // cuSOLVER takes less care than LAPACK over numbers whose squares leave the range.
      const Real<T> least = std::sqrt(Limits::min()) / Limits::epsilon();
      const auto is_moderate = [least](T sum) {
        return sum == T(0) || (magnitude(sum) > least && magnitude(sum) < 1 / least);
      };
      if (!std::ranges::all_of(array<T>(report_.sums), is_moderate)) return false;
    }
    const auto is_finite = [](Real<T> x) { return std::isfinite(x); };
    return array<int>(report_.info)[0] == 0 && all(report_.sums, is_finite) &&
           (has_pivots(call().routine) || all(report_.vector, is_finite));
  }

  [[nodiscard]] bool pivots_are_in_order() const {
    return std::ranges::all_of(array<int>(report_.vector), [this, row = Index{0}](int pivot) mutable {
      return pivot > row++ && pivot <= call().a.rows;
    });
  }

  // To the plan, each part of the report stands for all of it.
  [[nodiscard]] Tile on_device(Range part, Index element_size) const {
    if (part.size() == 0) return {};
    Tile tile = report_tile_;
    tile.matrix = {tile.matrix.data + part.begin, 1, part.size() / element_size, 1, element_size};
    return tile;
  }

  [[nodiscard]] Tile whole(PlanBuilder& builder, Role role) const {
    return builder.fetch({role, call()[role].whole()});
  }

  void look(PlanBuilder& builder) const {
    std::byte* first = builder.scratch() + -reinterpret_cast<std::uintptr_t>(builder.scratch()) % Report::kAlignment;
    const Index size = call().a.element_size;
    report_tile_ = builder.plan().add_buffer(Matrix::of_bytes(first, report_.bytes));
    work_ = {.numbers = {first + report_.bytes, 1, task_.workspace / size, 1, size},
             .info = reinterpret_cast<int*>(first + report_.info.begin)};
    builder.plan().upload({.host = Matrix::of_bytes(mirror_.data(), report_.bytes), .tile = report_tile_});
    if (solves(call())) builder.open_output(call().c.whole());
    // Most of what lies around orgqr's reflectors is not an input, and its result will tell.
    if (call().routine == Routine::orgqr) return;
    add_sums(builder, Role::a, call().is_triangle(Role::a));
    fetch_report(builder);
  }

  void run(PlanBuilder& builder, Call part, Role result) const {
    part.work = &work_;
    const Tile vector = on_device(report_.vector, Report::vector_element_size(call()));
    builder.plan().launch(Queue::compute, part,
                          {{whole(builder, Role::a), vector, solves(part) ? whole(builder, Role::c) : Tile()}});
    if (part.routine != Routine::syevd_values) add_sums(builder, result, part.routine == Routine::potrf);
    fetch_report(builder);
  }

  void add_sums(PlanBuilder& builder, Role role, bool hermitian) const {
    const Index size = call().a.element_size;
    const Call sums{.routine = hermitian ? Routine::symv : Routine::gemv,
                    .precision = call().precision,
                    .op_a = hermitian ? Op::none : Op::transpose,
                    .uplo = call().uplo,
                    .alpha = Scalar::one(call().precision)};
    const Range own{report_.sums.begin, report_.sums.begin + call()[role].cols * size};
    builder.plan().launch(Queue::compute, sums,
                          {{whole(builder, role), on_device(report_.weights, size), on_device(own, size)}});
  }

  void fetch_report(PlanBuilder& builder) const {
    const Region findings{{report_.vector.begin, report_.bytes}, {0, 1}};
    builder.plan().download({.host = Matrix::of_bytes(mirror_.data(), report_.bytes).block(findings),
                             .tile = report_tile_.block(findings)});
  }

  void store(PlanBuilder& builder) const {
    if (call().has_array(Role::b) && call().writes(Role::b)) give_vector();
    Index stored = 0;
    const auto download = [&](const Matrix& host, Role role) {
      const Tile tile = whole(builder, role);
      const Band band = call().written_band(role);
      const Index bytes = std::clamp(host.bytes() / 16, chunk_bytes_ / 8, chunk_bytes_);
      for_each_step({0, host.cols}, std::max<Index>(1, bytes / (host.rows * host.element_size)), [&](Range cols) {
        if (call().routine == Routine::orgqr) cols = {host.cols - cols.end, host.cols - cols.begin};
        const Region part = trim({{0, host.rows}, cols}, band);
        builder.plan().download({.host = host.block(part),
                                 .tile = tile.block(part),
                                 .band = band.from(part),
                                 .of_output = {{}, {stored, stored}},
                                 .cutting = Cutting::none});
        stored += cols.size();
      });
    };
    if (call().routine == Routine::syevd) download(spare_eigenvectors(call()), Role::a);
    if (changes_matrix(call()) && call().routine != Routine::syevd_values) download(call().a, Role::a);
    if (solves(call())) download(call().c, Role::c);
  }

  Index chunk_bytes_;
  Report report_;
  // What the rounds pass on.
  mutable std::vector<std::byte> mirror_;
  mutable Tile report_tile_;
  mutable Workspace work_;
  mutable bool declined_ = false, resumed_ = false;
};

}  // namespace

const Planner kLapackPlanner{lapack_layout, make_schedule<LapackSchedule>, lapack_workspace};

}  // namespace gpublas::gpu
