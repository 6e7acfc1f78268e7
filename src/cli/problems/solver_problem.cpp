#include "cli/problems/solver_problem.h"

#include <cstring>
#include <limits>
#include <new>

#include "cli/problems/values.h"

namespace gpublas::bench {
namespace {

Index bytes_with_gaps(const Matrix& matrix) { return matrix.ld * matrix.cols * matrix.element_size; }

template <class T>
void fill(const Matrix& matrix, auto value) {
  in_parallel(matrix.ld * matrix.cols, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) matrix.at<T>(i, 0) = value(i);
  });
}

template <class T>
void fill_near_identity(const Matrix& matrix, Seed seed) {
  const Real<T> scale = 1 / static_cast<Real<T>>(16 * matrix.rows);
  fill<T>(matrix, [&](Index i) { return i % (matrix.ld + 1) == 0 ? T(1) : scale * random_element<T>(seed, i); });
}

bool reads_blocks(const SolverCall& call) {
  return operand_named(call, "ipiv").is_read() && letter_named(call, "uplo") != 0;
}

void fill_pivots(const SolverCall& call) {
  const Operand pivots = operand_named(call, "ipiv");
  const Index n = pivots.is_read() ? pivots.matrix.rows : 0;
  const bool has_blocks = reads_blocks(call), is_reversed = letter_named(call, "uplo") == 'U';
  for (Index i = 0; i < n; ++i) {
    const Index first = i - i % 5;
    const bool is_in_pair = has_blocks && i % 5 < 2 && first + 1 < n;
    const Index row = std::min(n, is_in_pair ? first + 2 + first % 3 : i + 1 + i % 3);
    pivots.matrix.at<int>(is_reversed ? n - 1 - i : i, 0) =
        static_cast<int>((is_in_pair ? -1 : 1) * (is_reversed ? n + 1 - row : row));
  }
}

template <class T>
void fill_inputs(const SolverCall& call, Index rank) {
  using enum Routine;
  const Matrix a = operand_named(call, "a").matrix;
  // A matrix that must be definite, or that stands for factors, is near the identity.
  if (is_among(call.routine,
               {getrs, getri, gecon, potrs, potrf, posv, potri, pocon, trtri, trtrs, trcon, orgqr, ormqr}) ||
      reads_blocks(call)) {
    fill_near_identity<T>(a, kSeedA);
  } else {
    fill<T>(a, [&](Index i) { return random_element<T>(kSeedA, rank > 0 ? i % (rank * a.ld) : i); });
  }
  for (const char* name : {"b", "c"})
    fill<T>(operand_named(call, name).matrix, [](Index i) { return random_element<T>(kSeedC, i); });
  if (call.position_of("itype") >= 0) fill_near_identity<T>(operand_named(call, "b").matrix, kSeedC);

  const Real<T> as_numpy =
      std::numeric_limits<Real<T>>::epsilon() * static_cast<Real<T>>(std::max<Index>({a.rows, a.cols, 64}));
  for (const auto& [name, value] :
       {std::pair<const char*, Real<T>>("vl", -1), {"vu", 1}, {"abstol", 0}, {"anorm", 1}, {"rcond", as_numpy}}) {
    const int position = call.position_of(name);
    if (position >= 0 && call.parameters()[position].kind == Parameter::Kind::real)
      *static_cast<Real<T>*>(call.arguments[position].address) = value;
  }

  fill_pivots(call);
  fill<int>(operand_named(call, "jpvt").matrix, [](Index /*i*/) { return 0; });
  const Operand tau = operand_named(call, "tau");
  for (Index j = 0; tau.is_read() && j < tau.matrix.rows; ++j) {
    double squares = 1;
    for (Index i = j + 1; i < a.rows; ++i) squares += std::norm(a.at<T>(i, j));
    tau.matrix.at<T>(j, 0) = static_cast<Real<T>>(2 / squares);
  }
}

}  // namespace

bool set_value(SolverCall& call, std::string_view name, Index value) {
  const int position = call.position_of(name);
  if (position >= 0) call.arguments[position].value = value;
  return position >= 0;
}

SolverProblem::SolverProblem(const SolverCall& shape, Allocator allocator, Index rank) : call_(shape) {
  const SolverFacts facts = shape.facts();
  for (const Operand& operand : facts.operands)
    call_.arguments[operand.position].address = allocate(bytes_with_gaps(operand.matrix), allocator);
  for (const Scratch& scratch : facts.scratch) {
    // Enough for any LAPACK's blocks.
    const Matrix& a = facts.operands.begin()->matrix;
    const Index for_products =
        shape.position_of("s") >= 0 ? 2 * std::min(a.rows, a.cols) * std::min(a.rows, a.cols) : 0;
    const Index for_blocks = 256 * std::max(a.cols, operand_named(shape, "c").matrix.cols);
    const Index length = static_cast<Index>(scratch.least) + 8192 + for_blocks + for_products;
    call_.arguments[scratch.position].address =
        allocate(length * size_of(scratch.element, shape.precision, Naming::wide));
    if (shape.parameters()[scratch.position + 1].kind == Parameter::Kind::length)
      call_.arguments[scratch.position + 1].value = length;
  }
  for (int position = 0; const Parameter& parameter : shape.parameters()) {
    if (parameter.kind == Parameter::Kind::info || parameter.kind == Parameter::Kind::real)
      call_.arguments[position].address = allocate(sizeof(Index));
    ++position;
  }
  call_.set_info(0);
  with_type(shape.precision, [&]<class T>(T) { fill_inputs<T>(call_, rank); });

  original_ = call_;
  for (const SolverFacts own = call_.facts(); const Operand& operand : own.operands) {
    const Index bytes = bytes_with_gaps(operand.matrix);
    if (!operand.is_read()) std::memset(operand.matrix.data, 0, bytes);
    original_.arguments[operand.position].address = std::memcpy(allocate(bytes), operand.matrix.data, bytes);
  }
}

void SolverProblem::restore() const {
  for (const SolverFacts own = call_.facts(); const Operand& operand : own.operands) {
    if (!operand.is_constant)
      std::memcpy(operand.matrix.data, original_.address(operand.position), bytes_with_gaps(operand.matrix));
  }
}

void* SolverProblem::allocate(Index bytes, Allocator allocator) {
  void* memory = memory_.emplace_back(allocator.allocate(bytes + 1), allocator.release).get();
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace gpublas::bench
