// The host and the GPU give one answer, and it keeps LAPACK's contract.
#include <limits>
#include <numbers>
#include <sstream>

#include "canonical/form.h"
#include "canonical/freedom.h"
#include "lapack/expect.h"

namespace {

using namespace lapack;
using gpublas::canonical::Freedom;
using support::Real;

template <class T>
void run_in(gpublas_mode mode, Problem<T>& problem) {
  problem.restore();
  gpublas_set_mode(mode);
  expect_right(problem, problem.run());
  // The simulated device has room for only some of these.
  if (on_real_gpu()) assert_int_equal(problem.ran_on_gpu(), mode == GPUBLAS_MODE_GPU);
}

template <class T>
Vector numbers_of(const Problem<T>& problem, const std::string& name) {
  const Array array(problem.call(), name);
  Vector all;
  for (Index j = 0; j < array.matrix.cols; ++j) std::ranges::copy(array.column(j), std::back_inserter(all));
  return all;
}

template <class T>
Vector numbers_of_all(const Problem<T>& problem, const char* names) {
  Vector all;
  std::istringstream words(names);
  for (std::string name; words >> name;) std::ranges::copy(numbers_of(problem, name), std::back_inserter(all));
  return all;
}

template <class T>
void expect_alike(const Vector& x, const Vector& y, const char* name) {
  assert_true(!x.empty() && x.size() == y.size());
  const double most = 10 * std::sqrt(std::numeric_limits<Real<T>>::epsilon());
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!(std::abs(x[i] - y[i]) <= most * (1 + std::abs(x[i])))) fail_msg("%s differs at %zu", name, i);
  }
}

template <class T>
bool is_fixed(const Problem<T>& problem) {
  return gpublas::canonical::put_in_form(problem.call());
}

template <class T>
void both_sides_agree() {
  for (const auto& [text, outputs] : {std::pair("syevd:130:pad=1", "a"),
                                      {"syev:129:upper", "a"},
                                      {"syevr:131", "z"},
                                      {"syevr:131:range=i:il=3:iu=9", "z"},
                                      {"syevx:130:range=v:upper", "z"},
                                      {"sygvd:130", "a"},
                                      {"sygv:130:itype=3:upper", "a"},
                                      {"sygvx:130:itype=2:range=i:il=1:iu=4", "z"},
                                      {"spevd:130", "z"},
                                      {"spgvx:131:upper:range=i:il=2:iu=5", "z"},
                                      {"gesdd:130:pad=2", "u vt"},
                                      {"gesdd:600x70x1:jobz=o", "a vt"},
                                      {"gesdd:70x600x1:jobz=o", "u a"},
                                      {"gesdd:130x129x1:jobz=a", "u vt"},
                                      {"gesdd:129x130x1:jobz=a", "u vt"},
                                      {"gesvd:130:jobu=n", "vt"},
                                      {"gesvd:600x70x1:jobu=o:jobvt=n", "a"},
                                      {"gesvd:70x600x1:jobu=s:jobvt=o", "u a"},
                                      {"gelss:130x130x1", "a"},
                                      {"geqp3:150x130x1", "a tau"},
                                      {"geev:130:jobvl=v:pad=1", "w wi vl vr"},
                                      {"geev:130:values", "w wi"},
                                      {"geevx:130", "w wi vr"}}) {
    Problem<T> problem(text);
    run_in(GPUBLAS_MODE_CPU, problem);
    const Vector of_host = numbers_of_all(problem, outputs);
    // In single precision, chance leaves some values too close.
    if (!is_fixed(problem) && sizeof(Real<T>) == sizeof(float)) continue;
    assert_true(is_fixed(problem));
    run_in(GPUBLAS_MODE_GPU, problem);
    expect_alike<T>(of_host, numbers_of_all(problem, outputs), problem.name());
  }
}

// These must come from their home side, and still have their form.
template <class T>
void some_results_cannot_show_that_they_are_fixed() {
  for (const char* text : {"gees:130:pad=1", "geesx:130:values", "gesdd:200x110x1:jobz=a", "gesvd:110x200x1:jobvt=a",
                           "syevr:130:range=v", "syevx:130:range=i:il=1:iu=129", "geevx:130"}) {
    Problem<T> problem(text);
    assert_true(gpublas::canonical::freedom_of(problem.call()) == Freedom::hidden);
    for (const gpublas_mode mode : {GPUBLAS_MODE_CPU, GPUBLAS_MODE_GPU}) run_in(mode, problem);
  }
}

template <class T>
void general_eigenvalues_descend_and_their_vectors_keep_lapacks_scale() {
  for (const char* text : {"geev:130:jobvl=v", "geevx:130:jobvl=v:sense=e"}) {
    Problem<T> problem(text);
    run_in(GPUBLAS_MODE_CPU, problem);
    const Vector w = numbers_of(problem, "w"), wi = numbers_of(problem, "wi"),
                 conditions = numbers_of(problem, "rconde");
    const Array left(problem.call(), "vl"), right(problem.call(), "vr");
    double last = HUGE_VAL;
    for (Index j = 0; j < 130; ++j) {
      const double imaginary = wi.empty() ? 0 : wi[j].real(), modulus = std::hypot(std::abs(w[j]), imaginary);
      assert_true(modulus <= last * (1 + 1e-4));
      last = modulus;
      if (imaginary < 0) assert_true(w[j - 1] == w[j] && wi[j - 1] == -wi[j]);
      if (imaginary < 0) continue;
      const auto vector_in = [&](const Array& vectors) {
        Vector x = vectors.column(j);
        for (Index i = 0; imaginary > 0 && i < 130; ++i) x[i].imag(vectors(i, j + 1).real());
        assert_true(std::abs(gpublas::problems::length_of(x) - 1) < 20 * std::numeric_limits<Real<T>>::epsilon());
        assert_true(std::ranges::max(x, {}, [](auto each) { return std::abs(each); }).imag() == 0);
        return x;
      };
      const Vector x = vector_in(right), y = vector_in(left);
      std::complex<double> product;
      for (Index i = 0; i < 130; ++i) product += std::conj(y[i]) * x[i];
      if (!conditions.empty()) assert_true(std::abs(std::abs(product) - conditions[j].real()) < 1e-3);
    }
  }
}

// A cycle's values are the roots of unity, whose moduli differ only by rounding. So do those of its vectors' elements.
template <class T>
void equal_moduli_are_ordered_by_their_parts() {
  constexpr Index kOrder = 130;
  for (const char* text : {"geev:130:values", "geev:130"}) {
    Problem<T> problem(text);
    problem.edit("a", [](Index i, Index j, T) { return T(i == (j + 1) % kOrder ? 1.0F : 0.0F); });
    for (const gpublas_mode mode : {GPUBLAS_MODE_CPU, GPUBLAS_MODE_GPU}) {
      problem.restore();
      gpublas_set_mode(mode);
      assert_int_equal(problem.run(), 0);
      const Vector w = numbers_of(problem, "w"), wi = numbers_of(problem, "wi");
      for (Index j = 0; j < kOrder; ++j) {
        const Index steps = j % 2 == 1 ? (j + 1) / 2 : -j / 2;
        const std::complex<double> value = wi.empty() ? w[j] : std::complex(w[j].real(), wi[j].real());
        assert_true(std::abs(value - std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(steps) / kOrder)) <
                    1e-9);
      }
      assert_int_equal(is_fixed(problem), problem.operand("vr").matrix.rows == 0);
    }
  }
}

template <class T>
void repeated_values_and_equal_columns_are_noticed() {
  for (const char* text :
       {"gesdd:130:rank=129", "gesvd:600x70x1:rank=9:jobu=n", "geqp3:130:rank=129", "geev:130:rank=100"}) {
    Problem<T> problem(text);
    run_in(GPUBLAS_MODE_CPU, problem);
    if (is_fixed(problem)) fail_msg("%s", problem.name());
  }
  // Two copies of a chain.
  Problem<T> twins("syevd:130");
  twins.edit("a", [](Index i, Index j, T) { return T(i == j + 2 ? 1.0F : 0.0F); });
  Problem<T> signs("geqp3:150x130x1");
  signs.edit("a", [](Index, Index, T x) { return T(std::real(x) < 0 ? -1.0F : 1.0F); });
  for (Problem<T>* problem : {&twins, &signs}) {
    run_in(GPUBLAS_MODE_CPU, *problem);
    assert_false(is_fixed(*problem));
  }
}

// A chain's vectors are all even or odd, so that their largest elements tie.
void symmetry_leaves_no_tie() {
  Problem<double> lower("syevd:130"), upper("syevd:130:upper");
  for (Problem<double>* problem : {&lower, &upper})
    problem->edit("a", [](Index i, Index j, double) { return std::abs(i - j) == 1 ? 1.0 : 0.0; });
  run_in(GPUBLAS_MODE_CPU, lower);
  run_in(GPUBLAS_MODE_GPU, upper);
  assert_true(is_fixed(lower));
  expect_alike<double>(numbers_of(lower, "a"), numbers_of(upper, "a"), "a chain");
}

void smaller_calls_keep_the_hosts_bits() {
  for (const auto& [text, outputs] : {std::pair("syevd:127", "a w"),
                                      {"spev:127", "z w"},
                                      {"gesdd:127", "u s vt"},
                                      {"geev:127", "w wi vr"},
                                      {"gees:127", "a vs"}}) {
    Problem<double> problem(text);
    run_openblas(problem.call());
    const Vector expected = numbers_of_all(problem, outputs);
    for (const gpublas_mode mode : {GPUBLAS_MODE_CPU, GPUBLAS_MODE_AUTO}) {
      run_in(mode, problem);
      assert_true(numbers_of_all(problem, outputs) == expected);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST_EACH_PRECISION(both_sides_agree),
      TEST_EACH_PRECISION(some_results_cannot_show_that_they_are_fixed),
      TEST_EACH_PRECISION(general_eigenvalues_descend_and_their_vectors_keep_lapacks_scale),
      TEST(equal_moduli_are_ordered_by_their_parts<double>),
      TEST(equal_moduli_are_ordered_by_their_parts<std::complex<double>>),
      TEST_EACH_PRECISION(repeated_values_and_equal_columns_are_noticed),
      TEST(symmetry_leaves_no_tie),
      TEST(smaller_calls_keep_the_hosts_bits),
      TEST(suite::the_executor_ran),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
