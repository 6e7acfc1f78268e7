#include "solvers/workspace.h"

#include <cmath>
#include <cstring>
#include <new>
#include <numeric>
#include <utility>

#include "core/counters.h"
#include "solvers/checks.h"

namespace gpublas::solvers {
namespace {

Matrix column_of(std::span<const int> integers) {
  return Matrix::of(integers.data(), std::ssize(integers), 1, std::ssize(integers));
}

void write_integers(std::span<const int> integers, const Matrix& output) {
  for (Index row = 0; row < output.rows; ++row) {
    const Index wide = integers[row];
    std::memcpy(output.address(row, 0), &wide, output.element_size);
  }
}

// LAPACK destroys such an input, and SciPy's tests tell by that change that no copy was made.
void show_as_destroyed(const Operand& input) {
  const Range rows = trim({{0, input.matrix.rows}, {0, 1}}, input.read).rows;
  std::memset(input.matrix.address(rows.begin, 0), 0, rows.size() * input.matrix.element_size);
}

}  // namespace

std::vector<int> ascending(Index count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

std::vector<int> inverse_of(const std::vector<int>& order) {
  std::vector<int> places(order.size());
  for (int place = 0; const int each : order) places[each] = place++;
  return places;
}

std::vector<int> integers_of(const Operand& input) {
  const Matrix& matrix = input.matrix;
  std::vector<int> narrow(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    const Index value = matrix.element_size == sizeof(int) ? matrix.at<int>(row, 0) : matrix.at<Index>(row, 0);
    narrow[row] = std::in_range<int>(value) ? static_cast<int>(value) : -1;
  }
  return narrow;
}

Workspace::Workspace(const gpu::Loan& loan, const Task& task, Precision precision, Report& report)
    : loan_(loan),
      task_(task),
      precision_(precision),
      report_(report),
      transfers_(loan, task.has(gpu::Memory::pinned)),
      saved_(loan, task.facts) {
  loan.state.rewind();
  if (!device().load_own_kernels()) throw std::bad_alloc();
}

Workspace::~Workspace() {
  if (!is_overwriting_) return;
  // Transfers to pinned memory may still be under way.
  gpu::drain_if_able(device());
  saved_.finish();
  saved_.restore();
}

DeviceMatrix Workspace::allocate(Index rows, Index cols, Precision precision) {
  Matrix matrix = gpu::padded(nullptr, rows, cols, size_of(precision));
  matrix.data = loan_.state.take(matrix.ld * cols * matrix.element_size);
  if (matrix.data == nullptr) throw std::bad_alloc();
  return {matrix, precision};
}

DeviceMatrix Workspace::allocate_for(const Operand& output) {
  const Matrix& shape = output.matrix;
  if (output.element == Element::integer) return allocate_integers(shape.rows);
  return allocate(shape.rows, shape.cols, output.element == Element::real ? real_of(precision_) : precision_);
}

DeviceMatrix Workspace::zeros(Index rows, Index cols, Precision precision) {
  const DeviceMatrix matrix = allocate(rows, cols, precision);
  fill(matrix, 0);
  return matrix;
}

DeviceMatrix Workspace::reuse(std::span<std::byte>& memory, Index rows, Index cols, Precision precision) {
  Matrix matrix{nullptr, rows, cols, rows, size_of(precision)};
  if (matrix.bytes() > std::ssize(memory))
    memory = {allocate(rows * cols, 1, precision).data, static_cast<std::size_t>(matrix.bytes())};
  matrix.data = memory.data();
  return {matrix, precision};
}

DeviceMatrix Workspace::temporary(Index rows, Index cols, Precision precision) {
  return reuse(temporary_, rows, cols, precision);
}

DeviceMatrix Workspace::upload(const Operand& input) {
  Matrix copy = input.matrix;
  copy.data = input.is_constant ? loan_.state.copy_of(copy.extent(), copy.ld) : nullptr;
  if (copy.data != nullptr && precision_ == callers_precision())
    return {copy, input.element == Element::real ? real_of(precision_) : precision_};
  return upload_copy(input);
}

DeviceMatrix Workspace::upload_copy(const Operand& input) {
  const DeviceMatrix place = allocate_for(input);
  upload(input, place);
  return place;
}

DeviceMatrix Workspace::upload_meanwhile(const Operand& input) {
  const DeviceMatrix place = allocate_for(input);
  upload_meanwhile(input, place);
  return place;
}

void Workspace::upload_meanwhile(const Operand& input, const DeviceMatrix& place) {
  if (input.is_read()) to_upload_.push_back({place, input});
}

void Workspace::finish_uploads() {
  for (const auto& [place, input] : std::exchange(to_upload_, {})) upload(input, place);
  start_saving();
}

DeviceMatrix Workspace::upload(std::span<const int> integers) {
  const DeviceMatrix place = allocate_integers(std::ssize(integers));
  transfers_.upload(column_of(integers), place);
  return place;
}

DeviceMatrix Workspace::upload(std::span<const double> numbers) {
  const DeviceMatrix place = allocate(std::ssize(numbers), 1, Precision::d);
  transfers_.upload(Matrix::of(numbers.data(), place.rows, 1, place.ld), place);
  return place;
}

DeviceMatrix Workspace::upload(std::span<const std::complex<double>> numbers) {
  const DeviceMatrix pairs = allocate(std::ssize(numbers), 1, Precision::z), column = allocate(pairs.rows, 1);
  transfers_.upload(Matrix::of(numbers.data(), pairs.rows, 1, pairs.ld), pairs);
  const DeviceMatrix real_parts{{pairs.data, 1, pairs.rows, 2, sizeof(double)}, Precision::d};
  is_complex(precision_) ? copy(pairs, column) : copy(real_parts, column, {.op = Op::transpose});
  return column;
}

void Workspace::upload(const Operand& input, const DeviceMatrix& place) {
  const bool widens = place.element_size != input.matrix.element_size;
  const DeviceMatrix arrival = widens ? allocate(place.rows, place.cols, single_of(place.precision)) : place;
  transfers_.upload(input.matrix, arrival, input.read);
  if (widens) copy(arrival, place, {.band = input.read});
  uploaded_.push_back(input);
}

void Workspace::run(SolverCall step, Precision precision) {
  step.precision = precision;
  if (steps_ == kMostSteps) require_success();
  if (infos_.data == nullptr) infos_ = allocate_integers(kMostSteps);
  if (steps_ == 0) fill(infos_, 0);
  step.arguments[step.position_of("info")].address = infos_.address(steps_++, 0);
  const std::optional<Index> bytes = device().scratch_for(step);
  if (!bytes) throw std::bad_alloc();
  const Matrix scratch = Matrix::of_bytes(temporary(ceil_div(*bytes, sizeof(float)), 1, Precision::s).data, *bytes);
  start_saving();
  transfers_.note_step();
  device().launch(kQueue, step, scratch);
}

void Workspace::run(const gpu::OwnKernel& kernel) {
  if (kernel.threads() > 0) device().launch(kQueue, kernel);
}

void Workspace::run(const Call& call, const gpu::Repeat& repeat) {
  if (call.c.bytes() == 0) return;
  start_saving();
  const gpu::Grain& grain = loan_.state.grain();
  const bool is_small = call.c.rows * call.c.cols <= 16 * grain.tile_edge * grain.tile_edge;
  const bool is_plain = call.routine == Routine::gemm && call.op_b == Op::none && call.beta.is_zero(call.precision);
  // Equal terms round the same way, and the rows of a design repeat. So a small product's runs are about as short as a
  // CPU's BLAS makes them, provided that their sums take at most half the room of either operand.
  const Index short_run = std::clamp(2 * std::max(call.c.rows, call.c.cols), grain.run_terms / 16, grain.run_terms);
  const Index run_terms = is_small && is_plain ? short_run : grain.run_terms;
  if (is_small && is_plain && call.depth() > 2 * run_terms && repeat.count == 1)
    return add_up_runs(call, {call.c, call.precision}, run_terms);
  gpu::for_each_run(call, run_terms, [&](const Call& run) { device().launch_exactly(kQueue, run, repeat); });
}

// One run of a small product would leave most of the device idle, so they are computed side by side.
void Workspace::add_up_runs(const Call& product, const DeviceMatrix& total, Index run_terms) {
  const Index terms = product.depth(), length = gpu::run_length(terms, run_terms);
  const DeviceMatrix sums = reuse(for_runs_, total.rows, ceil_div(terms, length) * total.cols, total.precision);
  const auto launch = [&](Index first_run, Index own_length, Index count) {
    const Range own{first_run * length, first_run * length + own_length};
    Call run = product;
    run.a = product.a.block(stored(product.op_a, {0, total.rows}, own));
    run.b = product.b.block({own, {0, total.cols}});
    run.c = sums.block({{0, total.rows}, {first_run * total.cols, (first_run + 1) * total.cols}});
    const Index across_a = transposes(product.op_a) ? length : length * product.a.ld;
    device().launch_exactly(kQueue, run, {count, {{across_a, length, total.rows * total.cols}}});
  };
  launch(0, length, terms / length);
  if (terms % length > 0) launch(terms / length, terms % length, 1);
  run({gpu::kernels::AddSlices{sums.array(), total.array(), false}, is_complex(total.precision)});
}

// Saving the input competes with uploads for the copying threads, and the device waits for the uploads. So it starts
// only when none is pending.
void Workspace::start_saving() {
  if (!to_upload_.empty()) return;
  for (const Operand& input : uploaded_) saved_.start(input);
}

void Workspace::fill(const DeviceMatrix& matrix, double value) { copy({}, matrix, {.factor = value}); }

void Workspace::copy(const DeviceMatrix& from, const DeviceMatrix& to, const CopyOptions& options) {
  if (to.bytes() == 0) return;
  const gpu::kernels::Copy kernel{.from = from.array(),
                                  .to = to.array(),
                                  .part = {options.band.lowest, options.band.highest},
                                  .factor = options.factor,
                                  .kept = options.kept,
                                  .negligible = options.negligible,
                                  .ceiling = options.ceiling,
                                  .transposed = transposes(options.op),
                                  .conjugated = conjugates(options.op),
                                  .row_order = reinterpret_cast<const int*>(options.row_order.data),
                                  .col_order = reinterpret_cast<const int*>(options.col_order.data),
                                  .row_factors = reinterpret_cast<const double*>(options.row_factors.data),
                                  .col_factors = reinterpret_cast<const double*>(options.col_factors.data)};
  run({kernel, is_complex(to.precision)});
}

DeviceMatrix Workspace::copy_of(const DeviceMatrix& matrix, const CopyOptions& options) {
  const DeviceMatrix result = transposes(options.op) ? allocate(matrix.cols, matrix.rows, matrix.precision)
                                                     : allocate(matrix.rows, matrix.cols, matrix.precision);
  copy(matrix, result, options);
  return result;
}

DeviceMatrix Workspace::gathered(const DeviceMatrix& matrix) {
  const DeviceMatrix compact = allocate(matrix.rows, matrix.cols, double_of(matrix.precision));
  copy(matrix, compact);
  return compact;
}

CpuMatrix Workspace::read(const DeviceMatrix& matrix, Made made) {
  deliver();
  const bool is_ready = is_double(matrix.precision) && matrix.ld <= 2 * matrix.rows;
  return CpuMatrix(is_ready ? transfers_.fetch(matrix, made) : transfers_.fetch(gathered(matrix), Made::lately));
}

std::vector<int> Workspace::read_integers(const Matrix& integers) {
  deliver();
  const int* first = &transfers_.fetch(integers, Made::lately).at<int>(0, 0);
  return {first, first + integers.rows};
}

bool Workspace::have_steps_succeeded() {
  const int steps = std::exchange(steps_, 0);
  return steps == 0 || std::ranges::count(read_integers(infos_.corner(steps, 1)), 0) == steps;
}

void Workspace::require(bool condition) {
  if (!condition) throw Declined();
}

bool Workspace::passes(Check check, double share_of_limit) {
  if (share_of_limit <= 1) {
    report_.closest = std::max(report_.closest, share_of_limit);
    return true;
  }
  ++report_.rejections[ordinal(std::isnan(share_of_limit) ? Check::finiteness : check)];
  Counters::add(GPUBLAS_REJECTED_RESULTS);
  return false;
}

void Workspace::reject_unless_passes(Check check, double share_of_limit) {
  if (!passes(check, share_of_limit)) throw Rejected();
}

// A result that was right in double precision may be too large for single.
DeviceMatrix Workspace::in_callers_precision(const Result& result) {
  const auto& [matrix, output] = result;
  if (matrix.element_size == output.matrix.element_size) return matrix;
  const DeviceMatrix rounded = allocate(matrix.rows, matrix.cols, single_of(matrix.precision));
  copy(matrix, rounded, {.band = output.written});
  check_finite(*this, {rounded, output.written});
  return rounded;
}

void Workspace::deliver_all_but(const Result& result, const Region& rest) {
  const auto& [matrix, output] = result;
  if (precision_ != callers_precision()) return;
  const Region done =
      rest.rows.begin > 0 ? Region{{0, rest.rows.begin}, rest.cols} : Region{rest.rows, {0, rest.cols.begin}};
  to_deliver_ = {matrix.block(done), output.block(done)};
  undelivered_ = {output.position, rest};
  transfers_.mark();
}

void Workspace::deliver() {
  const std::optional<Result> part = std::exchange(to_deliver_, std::nullopt);
  if (!part) return;
  saved_.start(part->output);
  begin_overwriting();
  transfers_.download_as_marked(part->matrix, part->output.matrix, part->output.written);
}

void Workspace::begin_overwriting() {
  saved_.finish();
  is_overwriting_ = true;
}

void Workspace::commit(std::initializer_list<Result> results, int info) {
  deliver();
  std::vector<std::pair<std::vector<int>, Matrix>> integers;
  for (Result result : results) {
    if (undelivered_ && undelivered_->first == result.output.position)
      result = {result.matrix.block(undelivered_->second), result.output.block(undelivered_->second)};
    const Operand& output = result.output;
    if (!output.is_written()) continue;
    saved_.start(output);
    if (output.element == Element::integer) {
      integers.emplace_back(read_integers(result.matrix), output.matrix);
    } else {
      transfers_.add_download(in_callers_precision(result), output.matrix, output.written);
    }
  }
  begin_overwriting();
  transfers_.run_downloads();
  is_overwriting_ = false;
  task_.call.set_info(info);
  for (const auto& [values, output] : integers) write_integers(values, output);
  for (const Operand& each : task_.facts.operands) {
    if (each.is_read() && !each.is_constant && !each.is_written()) show_as_destroyed(each);
  }
}

}  // namespace gpublas::solvers
