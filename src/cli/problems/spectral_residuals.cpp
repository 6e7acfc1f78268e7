#include "cli/problems/spectral_residuals.h"

#include <numeric>

#include "cli/problems/solver_problem.h"

namespace gpublas::problems {
namespace {

double real_part(Number x) { return x.real(); }
Number sum_of(const Vector& x) { return std::accumulate(x.begin(), x.end(), Number()); }

// Of the whole array or, with `uplo`, of the Hermitian matrix.
double frobenius_norm(const Array& a, char uplo = 0) {
  Vector lengths;
  for (Index j = 0; j < a.matrix.cols; ++j) {
    Vector column = a.column(j);
    for (Index i = 0; uplo != 0 && i < a.matrix.rows; ++i)
      column[i] = i == j ? column[i].real() : (i < j) == (uplo == 'U') ? std::sqrt(2.0) * column[i] : 0;
    lengths.emplace_back(length_of(column));
  }
  return length_of(lengths);
}

Number trace(const Array& a) {
  Number sum;
  for (Index i = 0; i < a.matrix.rows; ++i) sum += a(i, i);
  return sum;
}

// Within a small factor, from a few steps of the power method.
double two_norm(Vector x, auto times) {
  double size = 0;
  for (int step = 0; step < 3; ++step) {
    const double before = length_of(x);
    for (Number& each : x) each /= before > 0 ? before : 1;
    x = times(x);
    size = length_of(x);
  }
  return size;
}

}  // namespace

double of_hermitian_eigenproblem(const Finished& call) {
  const char uplo = call.letter("uplo");
  const Array a = call.input("a");
  const Index n = a.matrix.rows;
  const bool has_range = call.letter("range") != 0, is_pencil = call.after.position_of("itype") >= 0;
  const Index count = has_range ? operand_named(call.after, "m").matrix.at<int>(0, 0) : n;
  const Index type = is_pencil ? call.after.integer(call.after.position_of("itype")) : 1;
  const Vector values = call.output("w").corner(count, 1).column();
  if (!std::ranges::is_sorted(values, {}, real_part) || (count != n && call.letter("range") == 'A')) return HUGE_VAL;
  if (call.letter("jobz") == 'N') {
    // All the values have their matrix's trace and Frobenius norm. Others have nothing as simple.
    if (count < n || is_pencil) return std::isfinite(length_of(values)) ? 0 : HUGE_VAL;
    const double root = std::sqrt(n);
    return call.distance({sum_of(values) / root, length_of(values)}, {trace(a).real() / root, frobenius_norm(a, uplo)});
  }

  const auto times_a = [&](const Vector& x) { return a.hermitian_times(uplo, x); };
  const auto times_b = [&](const Vector& x) { return is_pencil ? call.input("b").hermitian_times(uplo, x) : x; };
  const Array z = call.output(call.after.position_of("z") >= 0 ? "z" : "a").corner(n, count);
  const Vector x = z.probe(count), y = z.times(x), stretched = z.times(scaled(x, values));
  const double scale = length_of(x) * two_norm(a.probe(n), times_a);
  if (type == 3) return call.distance(stretched, times_b(times_a(y)), scale);
  return call.distance(z.times(times_b(y), Op::adjoint), x) +
         (type == 1 ? call.distance(times_b(stretched), times_a(y), scale)
                    : call.distance(stretched, times_a(times_b(y)), scale));
}

double of_reduction(const Finished& call) {
  const char uplo = call.letter("uplo");
  const Array a = call.input("a"), b = call.input("b"), reduced = call.output("a");
  const auto sandwich = [&](Op outer, const Array& middle, const Vector& x) {
    const Op inner = outer == Op::none ? Op::adjoint : Op::none;
    return b.triangle_times(uplo, 'N', middle.hermitian_times(uplo, b.triangle_times(uplo, 'N', x, inner)), outer);
  };
  const Vector x = a.probe(a.matrix.rows);
  if (call.after.integer(call.after.position_of("itype")) == 1)
    return call.distance(sandwich(uplo == 'L' ? Op::none : Op::adjoint, reduced, x), a.hermitian_times(uplo, x));
  return call.distance(reduced.hermitian_times(uplo, x), sandwich(uplo == 'L' ? Op::adjoint : Op::none, a, x));
}

double of_sylvester_equation(const Finished& call) {
  const auto times_op = [&](const char* name, const char* trans, const Vector& x) {
    return call.input(name).times(x, call.letter(trans) == 'N' ? Op::none : Op::adjoint);
  };
  const Array solution = call.output("c");
  const Vector x = solution.probe(solution.matrix.cols);
  const Vector signs(x.size(), static_cast<double>(call.after.integer(call.after.position_of("isgn"))));
  const Vector left = times_op("a", "trana", solution.times(x));
  const Vector right = solution.times(scaled(times_op("b", "tranb", x), signs));
  const Vector side = call.input("c").times(scaled(x, Vector(x.size(), call.output("scale")(0))));
  return call.distance(left, difference(side, right), length_of(right));
}

double of_general_eigenproblem(const Finished& call) {
  const Array a = call.input("a"), wi = call.output("wi");
  const Vector values = call.output("w").column(), x = a.probe(a.matrix.rows);
  const double size = frobenius_norm(a);
  double total = call.distance({sum_of(values)}, {trace(a)}, size);
  for (const bool is_left : {false, true}) {
    const Array vectors = call.output(is_left ? "vl" : "vr");
    if (vectors.matrix.rows == 0) continue;
    // A real matrix's conjugate pair acts on its two columns as a rotation.
    Vector stretched(x.size());
    for (Index i = 0; i < std::ssize(x); ++i) {
      const double turn = wi.matrix.rows == 0 ? 0 : (is_left ? -1 : 1) * wi(i).real();
      stretched[i] = (is_left ? std::conj(values[i]) : values[i]) * x[i];
      if (turn != 0) stretched[i] += turn * x.at(wi(i).real() > 0 ? i + 1 : i - 1);
    }
    total += call.distance(vectors.times(stretched), a.times(vectors.times(x), is_left ? Op::adjoint : Op::none),
                           size * length_of(x));
  }
  return total;
}

double of_schur_form(const Finished& call) {
  const Array t = call.output("a"), q = call.output("vs"), w = call.output("w"), wi = call.output("wi");
  const Index n = t.matrix.rows;
  for (Index j = 0; j < n; ++j) {
    const bool starts_pair = wi.matrix.rows > 0 && wi(j).real() > 0;
    if (t(j, j) != w(j) || (starts_pair && (w(j + 1) != w(j) || t(j + 1, j).real() * t(j, j + 1).real() >= 0)))
      return HUGE_VAL;
    for (Index i = j + (starts_pair ? 2 : 1); i < n; ++i) {
      if (t(i, j) != 0.0) return HUGE_VAL;
    }
  }
  const Array a = call.input("a");
  if (q.matrix.rows == 0) return call.distance({frobenius_norm(t)}, {frobenius_norm(a)});
  const Vector x = a.probe(n), y = q.times(x);
  return call.distance(q.times(y, Op::adjoint), x) + call.distance(q.times(t.times(x)), a.times(y));
}

double of_singular_values(const Finished& call) {
  const Vector values = call.output("s").column();
  if (!std::ranges::is_sorted(values, std::greater(), real_part) || values.back().real() < 0) return HUGE_VAL;
  return call.distance({length_of(values)}, {frobenius_norm(call.input("a"))});
}

double of_singular_vectors(const Finished& call) {
  const Array a = call.input("a");
  const Index m = a.matrix.rows, n = a.matrix.cols, k = std::min(m, n);
  const bool is_u_in_a = call.letter("jobu") == 'O' || (call.letter("jobz") == 'O' && m >= n);
  const bool is_vt_in_a = call.letter("jobvt") == 'O' || (call.letter("jobz") == 'O' && m < n);
  const Array u = is_u_in_a ? call.output("a").corner(m, k) : call.output("u");
  const Array vt = is_vt_in_a ? call.output("a").corner(k, n) : call.output("vt");
  const Vector values = call.output("s").column();
  double total = 0;
  if (u.matrix.rows > 0) {
    const Vector x = a.probe(u.matrix.cols);
    total += call.distance(u.times(u.times(x), Op::adjoint), x);
  }
  if (vt.matrix.rows > 0) {
    const Vector x = a.probe(vt.matrix.rows);
    total += call.distance(vt.times(vt.times(x, Op::adjoint)), x);
  }
  if (u.matrix.rows == 0 || vt.matrix.rows == 0) return total;
  const Vector x = a.probe(n);
  const Vector product = u.corner(m, k).times(scaled(vt.corner(k, n).times(x), values));
  return total + call.distance(product, a.times(x), values.front().real() * length_of(x));
}

}  // namespace gpublas::problems
