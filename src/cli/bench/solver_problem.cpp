#include "cli/bench/solver_problem.h"

#include <cstring>
#include <new>

#include "cli/bench/values.h"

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
void fill_inputs(const SolverCall& call) {
  using enum Routine;
  const Matrix a = operand_named(call, "a").matrix;
  // A matrix that must be definite, or that stands for factors, is near the identity.
  const bool is_near_identity = is_among(call.routine, {getrs, potrs, potrf, posv, orgqr});
  const Real<T> scale = is_near_identity ? 1 / static_cast<Real<T>>(16 * a.rows) : 1;
  fill<T>(a, [&](Index i) {
    return is_near_identity && i % (a.ld + 1) == 0 ? T(1) : scale * random_element<T>(kSeedA, i);
  });
  fill<T>(operand_named(call, "b").matrix, [](Index i) { return random_element<T>(kSeedC, i); });

  const Operand pivots = operand_named(call, "ipiv"), tau = operand_named(call, "tau");
  for (Index i = 0; pivots.is_read() && i < pivots.matrix.rows; ++i)
    pivots.matrix.at<int>(i, 0) = static_cast<int>(std::min(a.rows, i + 1 + i % 3));
  for (Index j = 0; tau.is_read() && j < tau.matrix.rows; ++j) {
    double squares = 1;
    for (Index i = j + 1; i < a.rows; ++i) squares += std::norm(a.at<T>(i, j));
    tau.matrix.at<T>(j, 0) = static_cast<Real<T>>(2 / squares);
  }
}

}  // namespace

Operand operand_named(const SolverCall& call, std::string_view name) {
  for (const SolverFacts facts = call.facts(); const Operand& operand : facts.operands) {
    if (call.parameters()[operand.position].name == name) return operand;
  }
  return {};
}

char letter_named(const SolverCall& call, std::string_view name) {
  const int position = call.position_of(name);
  return position >= 0 ? call.letter(position) : '\0';
}

bool set_value(SolverCall& call, std::string_view name, Index value) {
  const int position = call.position_of(name);
  if (position >= 0) call.arguments[position].value = value;
  return position >= 0;
}

SolverProblem::SolverProblem(const SolverCall& shape, Allocator allocator) : call_(shape) {
  const SolverFacts facts = shape.facts();
  for (const Operand& operand : facts.operands)
    call_.arguments[operand.position].address = allocate(bytes_with_gaps(operand.matrix), allocator);
  for (const Scratch& scratch : facts.scratch) {
    // Enough for any LAPACK's blocks.
    const Index length = static_cast<Index>(scratch.least) + 8192 + 256 * facts.operands.begin()->matrix.cols;
    call_.arguments[scratch.position].address =
        allocate(length * size_of(scratch.element, shape.precision, Naming::wide));
    if (shape.parameters()[scratch.position + 1].kind == Parameter::Kind::length)
      call_.arguments[scratch.position + 1].value = length;
  }
  call_.arguments[call_.position_of("info")].address = allocate(sizeof(Index));
  call_.set_info(0);
  with_type(shape.precision, [this]<class T>(T) { fill_inputs<T>(call_); });

  original_ = call_;
  for (const SolverFacts own = call_.facts(); const Operand& operand : own.operands) {
    const Index bytes = bytes_with_gaps(operand.matrix);
    if (!operand.is_read()) std::memset(operand.matrix.data, 0, bytes);
    original_.arguments[operand.position].address = std::memcpy(allocate(bytes), operand.matrix.data, bytes);
  }
}

void SolverProblem::restore() const {
  for (const SolverFacts own = call_.facts(); const Operand& operand : own.operands) {
    // A host may also destroy an input of which it makes no output.
    if (operand.is_written() || call_.routine == Routine::syevd)
      std::memcpy(operand.matrix.data, original_.address(operand.position), bytes_with_gaps(operand.matrix));
  }
}

void* SolverProblem::allocate(Index bytes, Allocator allocator) {
  void* memory = memory_.emplace_back(allocator.allocate(bytes + 1), allocator.release).get();
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace gpublas::bench
