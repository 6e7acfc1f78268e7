#include "gpu/exceptions/exception_finder.h"

#include <new>
#include <thread>

#include "gpu/plan/pieces.h"
#include "gpu/planners/product_layout.h"
#include "os/threads.h"

namespace gpublas::gpu {
namespace {

int flags_for(Specials results, Specials inputs) {
  const bool is_invalid = (results & ~kInfinity) != 0 && (inputs & kQuietNan) == 0;
  return (results != 0 && inputs == 0 ? FE_OVERFLOW : 0) | (is_invalid ? FE_INVALID : 0);
}

// Most marks are there already, and then the threads only share a cache line.
void mark(std::atomic<Specials>& marks, Specials found) {
  if ((found & ~marks.load(std::memory_order_relaxed)) != 0) marks |= found;
}

// Whether an input's rows, and not its columns, are what the output's rows or columns each need one of.
bool has_lines_in_rows(const Call& call, Role input) {
  if (is_among(call.routine, {Routine::ger, Routine::gerc})) return false;
  if (input == Role::a || traits(call.routine).is_rank_k_update) return !transposes(call.op_a);
  return feeds(call, input).rows || transposes(call.op_b);
}

bool has_zero_pivot(const Call& call) {
  if (call.routine == Routine::trmm || call.diag == Diag::unit) return false;
  return with_type(call.precision, [&]<class T>(T) {
    for (Index i = 0; i < call.a.rows; ++i) {
      if (call.a.at<T>(i, i) == T(0)) return true;
    }
    return false;
  });
}

}  // namespace

bool ExceptionFinder::suits(const Task& task) {
  using enum Routine;
  return !is_among(task.call.routine, {copy, swap, iamax, iamin}) && !task.has(Memory::device) &&
         !task.updates_gpu_memory();
}

void ExceptionFinder::inspect(const Matrix& results, const Matrix& old, Band band, const Region& part) noexcept {
  if (call_.is_reduction()) return;
  const Index rows = call_.c.rows, cols = call_.c.cols;
  const bool reads_old = traits(call_.routine).works_in_place;
  const Specials of_alpha = specials_of(call_.alpha);
  bool is_prepared = false;
  int flags = 0;
  for_each_special(results, band, call_.precision, [&](Index i, Index j, Specials found) {
    is_prepared = is_prepared || prepare();
    if (!is_prepared) return;
    const Index row = part.rows.begin + i, col = part.cols.begin + j;
    Specials own = of_alpha;
    if (reads_old) own |= specials_in(old.address(i, j), old.element_size, call_.precision);
    if (is_product()) {
      const Index product = task_.count > 1 ? col / cols : 0;
      const std::atomic<Specials>* lines = &inputs_[product * (rows + cols)];
      flags |= flags_for(found, own | lines[row] | lines[rows + col - product * cols]);
      return;
    }
    if (call_.routine == Routine::axpy) own |= specials_in(call_.a.address(0, col), old.element_size, call_.precision);
    mark(inputs_[group_of(row, col)], own);
    mark(results_[group_of(row, col)], found);
  });
  add(flags);
}

void ExceptionFinder::raise() {
  if (call_.is_reduction()) {
    if (const Specials result = specials_of(call_.c))
      add(flags_for(result, specials_of(call_.a) | (call_.has_array(Role::b) ? specials_of(call_.b) : 0)));
  } else if (!results_.empty()) {
    add(flags_in_place());
  }
  if (flags_ != 0) std::feraiseexcept(flags_);
}

void ExceptionFinder::add(int flags) {
  if (flags != 0) flags_ |= flags;
}

Specials ExceptionFinder::specials_of(const Matrix& matrix, Band band) const {
  return specials_in(matrix, band, call_.precision);
}

Specials ExceptionFinder::specials_of(const Scalar& scalar) const {
  return specials_in(static_cast<const std::byte*>(scalar.data()), call_.a.element_size, call_.precision);
}

// False if there is no memory for it.
bool ExceptionFinder::prepare() noexcept {
  std::call_once(prepared_, [this] {
    constexpr Index kMostGroups = 1 << 20;
    const Matrix& c = call_.c;
    const Index groups = level(call_.routine) == 1 ? std::min(c.cols, kMostGroups)
                         : lines_are_rows(call_)   ? c.cols
                                                   : c.rows;
    try {
      Marks inputs(is_product() ? task_.count * (c.rows + c.cols) : groups);
      results_ = Marks(is_product() ? 0 : inputs.size());
      inputs_ = std::move(inputs);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): then no flag is inferred
    }
  });
  if (is_product() && !inputs_.empty()) mark_lines();
  return !inputs_.empty();
}

// The threads that need the marks share the work.
void ExceptionFinder::mark_lines() {
  const Index each = task_.count > 1 ? 1 : 64, parts = 2 * each * task_.count;
  for (Index part = parts_taken_++; part < parts; part = parts_taken_++, ++parts_marked_) {
    const Role input = part % 2 == 0 ? Role::a : Role::b;
    const Index own = part / 2 % each, cols = call_[input].cols;
    if (call_.has_array(input)) mark_lines(part / 2 / each, input, {cols * own / each, cols * (own + 1) / each});
  }
  while (parts_marked_ < parts) std::this_thread::yield();
}

void ExceptionFinder::mark_lines(Index product, Role input, Range cols) {
  const Matrix matrix = task_.at(product)[input];
  const Region part{{0, matrix.rows}, cols};
  const Feeds fed = feeds(call_, input);
  const bool in_rows = has_lines_in_rows(call_, input), is_symmetric = call_.is_triangle(input);
  std::atomic<Specials>* lines = &inputs_[product * (call_.c.rows + call_.c.cols)];
  const auto mark_line = [&](Index line, Specials found) {
    if (fed.rows) mark(lines[line], found);
    if (fed.cols) mark(lines[call_.c.rows + line], found);
  };
  const auto mark_element = [&](Index row, Index col, Specials found) {
    if (in_rows || is_symmetric) mark_line(row, found);
    if (!in_rows || is_symmetric) mark_line(cols.begin + col, found);
  };
  for_each_special(matrix.block(part), call_.band(input).from(part), call_.precision, mark_element);
}

// A position in the vectors, or a right-hand side.
Index ExceptionFinder::group_of(Index row, Index col) const {
  if (level(call_.routine) == 1) return col % std::ssize(results_);
  return lines_are_rows(call_) ? col : row;
}

int ExceptionFinder::flags_of_groups(Specials shared_inputs) const {
  int flags = 0;
  for (std::size_t i = 0; i < results_.size(); ++i) flags |= flags_for(results_[i], inputs_[i] | shared_inputs);
  return flags;
}

int ExceptionFinder::flags_in_place() const {
  if (level(call_.routine) == 1)
    return flags_of_groups(specials_of(call_.beta) | (call_.routine == Routine::rotm ? specials_of(call_.b) : 0));
  if (flags_of_groups(0) == 0) return 0;
  Band band = call_.band(Role::a);
  if (call_.diag == Diag::unit) band = call_.uplo == Uplo::upper ? Band{.highest = -1} : Band{.lowest = 1};
  const Specials of_triangle = specials_of(call_.a, band);
  const os::CallerShielded shielded;
  if (!has_zero_pivot(call_)) return flags_of_groups(of_triangle);
  // The pivot's reciprocal explains an infinity.
  return flags_of_groups(of_triangle | kInfinity) | ((flags_of_groups(0) & FE_OVERFLOW) != 0 ? FE_DIVBYZERO : 0);
}

}  // namespace gpublas::gpu
