// Estimates of condition numbers, by the method of Hager and Higham (ACM TOMS 14, 1988), which LAPACK uses too. It
// climbs from column to column of the inverse, towards the one with the largest sum. So the estimates are the host's,
// but for rounding.
#include <numeric>

#include "solvers/block_factors.h"
#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

using Numbers = std::vector<std::complex<double>>;

struct Inverse {
  [[nodiscard]] Numbers times(const Numbers& x, bool adjoint) const {
    const DeviceMatrix column = gpu.upload(x);
    solve(column, adjoint);
    const CpuMatrix solved = gpu.read(column);
    Numbers result(x.size());
    for (Index i = 0; i < solved.rows(); ++i) result[i] = solved(i);
    return result;
  }

  Workspace& gpu;
  std::function<void(const DeviceMatrix& column, bool adjoint)> solve;
};

// A triangle, as it is or as its adjoint.
struct Term {
  Factor triangle;
  bool is_adjoint;
};

Inverse inverse_of_product(Workspace& gpu, const std::vector<Term>& terms) {
  const auto solve = [&gpu, terms](const DeviceMatrix& column, bool adjoint) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Term& term = terms[adjoint ? terms.size() - 1 - i : i];
      solve_triangular(gpu, term.is_adjoint != adjoint ? Op::adjoint : Op::none, term.triangle, column);
    }
  };
  return {gpu, solve};
}

double modulus(std::complex<double> x) { return std::abs(x); }

double one_norm(const Numbers& x) { return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(), modulus); }

// The sign of each element. A real zero gets the sign that LAPACK gives it.
Numbers signs_of(Numbers x, bool complex) {
  for (std::complex<double>& each : x) each = each == 0.0 ? (complex ? 1 : -1) : each / std::abs(each);
  return x;
}

struct Estimate {
  double norm;
  Numbers column;  // the product that shows it
};

Estimate estimate_one_norm(const Inverse& inverse, Index n, bool complex) {
  const auto count = static_cast<double>(n);
  Numbers column = inverse.times(Numbers(n, 1 / count), false);
  double estimate = one_norm(column);
  if (n == 1) return {estimate, column};

  constexpr int kMostColumns = 4;
  for (Index tried = 0, last = -1; tried < kMostColumns; ++tried) {
    const Numbers signs = signs_of(column, complex), slopes = inverse.times(signs, true);
    const Index steepest = std::ranges::max_element(slopes, {}, modulus) - slopes.begin();
    if (last >= 0 && (complex ? modulus(slopes[last]) : slopes[last].real()) == modulus(slopes[steepest])) break;
    Numbers unit(n);
    unit[last = steepest] = 1;
    column = inverse.times(unit, false);
    const double before = std::exchange(estimate, one_norm(column));
    if (estimate <= before || (!complex && signs_of(column, complex) == signs)) break;
  }

  // Higham's extra trial vector, for matrices on which the iteration stops at a poor local maximum.
  Numbers alternating(n);
  for (Index i = 0; i < n; ++i) alternating[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (count - 1));
  const Numbers image = inverse.times(alternating, false);
  const double other = 2 * one_norm(image) / (3 * count);
  return other > estimate ? Estimate{other, image} : Estimate{estimate, column};
}

// LAPACK's latdf relies on gecon to leave that column in its workspace, after the first n elements.
void commit_estimate(Workspace& gpu, const Inverse& inverse, Index n, double norm, const Operand& rcond,
                     const Operand& for_column = {}) {
  const Estimate estimate = estimate_one_norm(inverse, n, is_complex(gpu.precision()));
  const double reciprocal = 1 / estimate.norm / norm;
  Workspace::require(is_normal(gpu, reciprocal));
  gpu.commit({{gpu.upload(std::array{reciprocal}), rcond}, {gpu.upload(estimate.column), for_column}});
}

// Like LAPACK, it takes a complex symmetric matrix for its own adjoint.
void estimate_for_indefinite(Workspace& gpu, Op op, const auto& call) {
  Workspace::require(std::isnormal(call.anorm));
  const BlockFactors factors = BlockFactors::upload(gpu, op, call.uplo, call.a, call.ipiv);
  const DeviceMatrix spare = gpu.allocate(call.n, 1);
  const Inverse inverse{gpu, [&](const DeviceMatrix& column, bool /*adjoint*/) { factors.solve(column, spare); }};
  commit_estimate(gpu, inverse, call.n, call.anorm, call.rcond);
}

}  // namespace

// Interchanges change no norm, and a matrix's infinity norm is its adjoint's 1-norm.
void gecon(Workspace& gpu, const lapack::Gecon& call) {
  Workspace::require(std::isnormal(call.anorm));
  const DeviceMatrix a = gpu.upload(call.a);
  const Inverse inverse = call.norm == 'I' ? inverse_of_product(gpu, {{upper(a), true}, {unit_lower(a), true}})
                                           : inverse_of_product(gpu, {{unit_lower(a), false}, {upper(a), false}});
  commit_estimate(gpu, inverse, call.n, call.anorm, call.rcond, call.work.block({{call.n, 2 * call.n}, {0, 1}}));
}

void pocon(Workspace& gpu, const lapack::Pocon& call) {
  Workspace::require(std::isnormal(call.anorm));
  const Factor factor{gpu.upload(call.a), call.a.read};
  const Inverse inverse = inverse_of_product(gpu, {{factor, call.uplo == 'U'}, {factor, call.uplo != 'U'}});
  commit_estimate(gpu, inverse, call.n, call.anorm, call.rcond);
}

void trcon(Workspace& gpu, const lapack::Trcon& call) {
  const Factor a{gpu.upload(call.a), call.a.read, diagonal_named(call.diag)};
  commit_estimate(gpu, inverse_of_product(gpu, {{a, call.norm == 'I'}}), call.n, norm_of(gpu, call.norm, a),
                  call.rcond);
}

void sycon(Workspace& gpu, const lapack::Sycon& call) { estimate_for_indefinite(gpu, Op::transpose, call); }
void hecon(Workspace& gpu, const lapack::Hecon& call) { estimate_for_indefinite(gpu, Op::adjoint, call); }

}  // namespace gpublas::solvers
