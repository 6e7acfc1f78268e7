// Which calls may round their inputs: with GPUBLAS_PRECISION=tf32, single-precision Level 3; otherwise none, whatever
// NVIDIA's variables say.
#include <cmath>
#include <cstdlib>

#include "blas/suite.h"
#include "support/by_precision.h"

#include "support/cmocka.h"

namespace {

using support::Real;

// Large enough for cuBLAS to choose its tensor cores.
constexpr int kOrder = 2048;
constexpr int kOne = 1;

// The identity times a matrix that needs every bit.
template <class T>
struct Operands {
  Operands() {
    for (std::size_t i = 0; i < kOrder; ++i) identity[i * (kOrder + 1)] = 1;
  }

  [[nodiscard]] double error(std::size_t elements) const {
    double largest = 0;
    for (std::size_t i = 0; i < elements; ++i) largest = std::fmax(largest, std::abs(result[i] - value));
    return largest;
  }

  const T one = 1;
  const T zero = 0;
  const T value = 1 + 8 * std::numeric_limits<Real<T>>::epsilon();
  std::vector<T> identity = std::vector<T>(std::size_t{kOrder} * kOrder);
  std::vector<T> full = std::vector<T>(identity.size(), value);
  std::vector<T> result = std::vector<T>(identity.size());
};

template <class T>
void level3_rounds_only_when_asked() {
  const char* setting = std::getenv("GPUBLAS_PRECISION");
  const bool asked = sizeof(Real<T>) == 4 && setting != nullptr && std::string_view(setting) == "tf32";
  Operands<T> o;
  const int* n = &kOrder;
  FORTRAN(gemm)("N", "N", n, n, n, &o.one, o.identity.data(), n, o.full.data(), n, &o.zero, o.result.data(), n);
  assert_int_equal(o.error(o.result.size()) > 0, asked);
  FORTRAN(symm)("L", "U", n, n, &o.one, o.identity.data(), n, o.full.data(), n, &o.zero, o.result.data(), n);
  FORTRAN(trmm)("R", "U", "N", "N", n, n, &o.one, o.identity.data(), n, o.result.data(), n);
  FORTRAN(trsm)("L", "L", "N", "N", n, n, &o.one, o.identity.data(), n, o.result.data(), n);
  assert_true(o.error(o.result.size()) <= (asked ? 0x1p-10 : 0));
}

// With conjugation alone, cuBLAS runs it as gemm.
template <class T>
void level2_never_rounds() {
  Operands<T> o;
  const int* n = &kOrder;
  const char* trans = support::kComplex<T> ? "R" : "N";
  FORTRAN(gemv)(trans, n, n, &o.one, o.identity.data(), n, o.full.data(), &kOne, &o.zero, o.result.data(), &kOne);
  FORTRAN(trsv)("L", trans, "N", n, o.identity.data(), n, o.result.data(), &kOne);
  assert_true(o.error(kOrder) == 0);
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {TEST_EACH_PRECISION(level3_rounds_only_when_asked),
                              TEST_EACH_PRECISION(level2_never_rounds), TEST(suite::the_executor_ran)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
