// Estimates of condition numbers, by the method of Hager and Higham (ACM TOMS 14, 1988), which LAPACK uses too. It
// climbs from column to column of the inverse, towards the one with the largest sum. So the estimates are the host's,
// but for rounding.
#include <numeric>

#include "solvers/solvers.h"

namespace gpublas::solvers {
namespace {

using Numbers = std::vector<std::complex<double>>;

// The inverse of the product of two triangles, each as it is or as its adjoint.
class Inverse {
 public:
  struct Term {
    Factor triangle;
    bool is_adjoint;
  };

  Inverse(Workspace& gpu, const Term& left, const Term& right) : gpu_(gpu), terms_{left, right} {}

  [[nodiscard]] Numbers times(const Numbers& x, bool adjoint) const {
    const bool complex = is_complex(gpu_.precision());
    std::vector<double> parts;
    for (const std::complex<double> each : x) {
      parts.push_back(each.real());
      if (complex) parts.push_back(each.imag());
    }
    const DeviceMatrix column = gpu_.allocate(std::ssize(x), 1);
    gpu_.copy(gpu_.upload(parts, complex), column);
    for (const Term& term : {terms_[adjoint ? 1 : 0], terms_[adjoint ? 0 : 1]})
      solve_triangular(gpu_, term.is_adjoint != adjoint ? Op::adjoint : Op::none, term.triangle, column);
    const HostMatrix solved = gpu_.read(column);
    Numbers result(x.size());
    for (Index i = 0; i < solved.rows(); ++i) result[i] = solved(i);
    return result;
  }

 private:
  Workspace& gpu_;
  std::array<Term, 2> terms_;
};

double modulus(std::complex<double> x) { return std::abs(x); }

double one_norm(const Numbers& x) { return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus(), modulus); }

// Reals keep LAPACK's choice for a zero.
Numbers signs_of(Numbers x, bool complex) {
  for (std::complex<double>& each : x) each = each == 0.0 ? (complex ? 1 : -1) : each / std::abs(each);
  return x;
}

double estimate_one_norm(const Inverse& inverse, Index n, bool complex) {
  const auto count = static_cast<double>(n);
  Numbers column = inverse.times(Numbers(n, 1 / count), false);
  double estimate = one_norm(column);
  if (n == 1) return estimate;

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

  // For the matrices that mislead the climb.
  Numbers alternating(n);
  for (Index i = 0; i < n; ++i) alternating[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (count - 1));
  return std::max(estimate, 2 * one_norm(inverse.times(alternating, false)) / (3 * count));
}

void commit_estimate(Workspace& gpu, const Inverse& inverse, Index n, double norm, const Operand& rcond) {
  const double reciprocal = 1 / estimate_one_norm(inverse, n, is_complex(gpu.precision())) / norm;
  Workspace::require(std::isnormal(reciprocal));
  gpu.commit({{gpu.upload(std::array{reciprocal}), rcond}});
}

}  // namespace

// Interchanges change no norm, and a matrix's infinity norm is its adjoint's 1-norm.
void gecon(Workspace& gpu, const lapack::Gecon& call) {
  Workspace::require(std::isnormal(call.anorm));
  const DeviceMatrix a = gpu.upload(call.a);
  const Inverse inverse = call.norm == 'I' ? Inverse(gpu, {upper(a), true}, {unit_lower(a), true})
                                           : Inverse(gpu, {unit_lower(a), false}, {upper(a), false});
  commit_estimate(gpu, inverse, call.n, call.anorm, call.rcond);
}

void pocon(Workspace& gpu, const lapack::Pocon& call) {
  Workspace::require(std::isnormal(call.anorm));
  const Factor factor{gpu.upload(call.a), call.a.read};
  const Inverse inverse(gpu, {factor, call.uplo == 'U'}, {factor, call.uplo != 'U'});
  commit_estimate(gpu, inverse, call.n, call.anorm, call.rcond);
}

}  // namespace gpublas::solvers
