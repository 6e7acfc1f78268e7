#include "cli/problems/solver_problem.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <new>

#include "cli/problems/values.h"

namespace gpublas::problems {
namespace {

Index bytes_with_gaps(const Matrix& matrix) { return matrix.ld * matrix.cols * matrix.element_size; }

template <class T>
void fill(const Matrix& matrix, auto value) {
  in_parallel(matrix.ld * matrix.cols, [&](Range part) {
    for (Index i = part.begin; i < part.end; ++i) matrix.at<T>(i, 0) = value(i);
  });
}

// From value(row, column, a number that is different for each element).
template <class T>
void fill_square(const SolverCall& call, const char* name, auto value) {
  const Matrix matrix = operand_named(call, name).matrix;
  if (!is_packed(call, name)) return fill<T>(matrix, [&](Index i) { return value(i % matrix.ld, i / matrix.ld, i); });
  const char uplo = letter_named(call, "uplo");
  const Index n = call.integer(call.position_of("n"));
  for (Index j = 0; j < n; ++j) {
    for (Index i = uplo == 'U' ? 0 : j; i < (uplo == 'U' ? j + 1 : n); ++i)
      matrix.at<T>(packed_place(uplo, n, i, j), 0) = value(i, j, i + j * n);
  }
}

// With pivots to choose, the diagonal elements differ plainly and are in no order.
template <class T>
void fill_near_identity(const SolverCall& call, const char* name, Seed seed) {
  constexpr Index kPrime = 1'000'003;
  const Index n = operand_named(call, name).matrix.rows, stride = call.position_of("piv") >= 0 ? kPrime : 0;
  const Real<T> scale = 1 / static_cast<Real<T>>(16 * n);
  fill_square<T>(call, name, [&](Index i, Index j, Index k) {
    return i == j ? T(1 + 16 * scale * static_cast<Real<T>>(i * stride % n)) : scale * random_element<T>(seed, k);
  });
}

// With eigenvalues near `centre`. If it is real, two of each five are a conjugate pair.
template <class T>
void fill_schur_form(const SolverCall& call, const char* name, Seed seed, Real<T> centre) {
  const Real<T> scale = 1 / std::sqrt(static_cast<Real<T>>(4 * operand_named(call, name).matrix.rows));
  fill_square<T>(call, name, [&](Index i, Index j, Index k) {
    const bool is_in_pair = !kComplex<T> && i / 5 == j / 5 && i % 5 < 2 && j % 5 < 2;
    if (is_in_pair) return T(i == j ? centre : i < j ? 0.5F : -0.75F);
    return i > j ? T(0) : T(i == j ? centre : 0) + scale * random_element<T>(seed, k);
  });
}

bool reads_blocks(const SolverCall& call) {
  return operand_named(call, "ipiv").is_read() && letter_named(call, "uplo") != 0;
}

// Whether A stands for factors, or must be definite or a well-conditioned triangle.
bool needs_near_identity(const SolverCall& call) {
  const auto has = [&](const char* name) { return call.position_of(name) >= 0; };
  if (has("ipiv")) return operand_named(call, "ipiv").is_read();
  if (has("uplo")) return has("info") && !has("w") && !has("itype");
  return has("anorm") || operand_named(call, "tau").is_read();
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
  const Matrix a = operand_named(call, "a").matrix;
  if (needs_near_identity(call)) {
    fill_near_identity<T>(call, "a", kSeedA);
  } else {
    fill<T>(a, [&](Index i) { return random_element<T>(kSeedA, rank > 0 ? i % (rank * a.ld) : i); });
  }
  for (const char* name : {"b", "c"})
    fill<T>(operand_named(call, name).matrix, [](Index i) { return random_element<T>(kSeedC, i); });
  if (call.position_of("itype") >= 0) fill_near_identity<T>(call, "b", kSeedC);
  if (call.position_of("isgn") >= 0) {
    fill_schur_form<T>(call, "a", kSeedA, 1);
    fill_schur_form<T>(call, "b", kSeedB, 4);
  }

  const Real<T> as_numpy =
      std::numeric_limits<Real<T>>::epsilon() * static_cast<Real<T>>(std::max<Index>({a.rows, a.cols, 64}));
  for (const auto& [name, value] : {std::pair<const char*, Real<T>>("vl", -1),
                                    {"vu", 1},
                                    {"abstol", 0},
                                    {"tol", -1},
                                    {"anorm", 1},
                                    {"rcond", as_numpy}}) {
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

bool is_packed(const SolverCall& call, std::string_view operand) {
  return (operand == "a" || operand == "b") && call.position_of(operand) >= 0 &&
         call.position_of(operand == "a" ? "lda" : "ldb") < 0;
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
        allocate(length * size_of(scratch.element, shape.precision, Naming::ilp64));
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

}  // namespace gpublas::problems
