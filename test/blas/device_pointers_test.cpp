// In automatic mode, small calls on the program's GPU memory must not reach the CPU, which would crash on it. The
// stand-in's memory does not, so the counters are checked as well.
#include <f77lapack.h>

#include "blas/placed.h"
#include "blas/suite.h"
#include "support/by_precision.h"

#include "support/cmocka.h"

namespace {

using suite::Memory;
using suite::Placed;
using Values = std::vector<double>;

const int kOne = 1;
const double kUnit = 1, kMinusUnit = -1, kZero = 0;

double small_dot(const double* x) {
  const int n = 4;
  return ddot_(&n, x, &kOne, x, &kOne);
}

void the_first_call_after_starting_cuda_is_small() {
  Values x(4, 2);
  const Placed placed(x, Memory::device);
  const suite::OneCall call;
  assert_true(small_dot(placed.data<double>()) == 16);
  call.verify();
}

void small_calls_on_cpu_memory_stay_on_the_cpu() {
  Values x(4, 2);
  const std::array<double, 4> on_stack{2, 2, 2, 2};
  const Placed pinned(x, Memory::pinned);
  for (const double* data : {on_stack.data(), static_cast<const double*>(x.data()), pinned.data<const double>()}) {
    const suite::OneCall call;
    assert_true(small_dot(data) == 16);
    call.verify(false);
  }
}

// A(i, j) = min(i, j) + 1 has a factor of ones. The last block is a single element.
void a_blocked_cholesky_factorisation() {
  const int block = 32, n = 8 * block + 1;
  Values matrix(static_cast<std::size_t>(n) * n);
  for (int i = 0; i < n * n; ++i) matrix[i] = std::min(i % n, i / n) + 1;
  const Placed placed(matrix, Memory::device);
  const auto at = [&](int row, int col) { return placed.data<double>() + row + static_cast<std::size_t>(col) * n; };
  const auto before = gpublas_counter(GPUBLAS_GPU_CALLS);
  for (int first = 0; first < n; first += block) {
    const int width = std::min(block, n - first), next = first + width, rest = n - next;
    int info = -1;
    dpotrf_("L", &width, at(first, first), &n, &info);
    assert_int_equal(info, 0);
    if (rest == 0) break;
    dtrsm_("R", "L", "T", "N", &rest, &width, &kUnit, at(first, first), &n, at(next, first), &n);
    dsyrk_("L", "N", &rest, &width, &kMinusUnit, at(next, first), &n, &kUnit, at(next, next), &n);
  }
  assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS) - before, 2 * (n / block));
  placed.fetch();
  for (int i = 0; i < n * n; ++i) assert_true(matrix[i] == (i % n >= i / n ? 1 : i % n + 1));
}

// These run on the CPU, on copies. Only a real GPU would show it if they did not.
void calls_without_a_product_or_a_gpu_path() {
  const int n = 2, none = 0;
  const double two = 2;
  Values a{1, 0, 0, 1}, x{3, 4};
  const Placed matrix(a, Memory::device), vector(x, Memory::device);
  dgemm_("N", "N", &n, &n, &none, &kUnit, nullptr, &n, nullptr, &n, &two, matrix.data<double>(), &n);
  dtrmv_("L", "N", "N", &n, matrix.data<double>(), &n, vector.data<double>(), &kOne);
  vector.fetch();
  assert_true(x == (Values{6, 8}));
}

void small_batches_of_several_groups() {
  Values a{2, 3}, c{0, 0};
  const Placed input(a, Memory::device), output(c, Memory::device);
  const std::array<const double*, 2> factors{input.data<double>(), input.data<double>() + 1};
  std::array results{output.data<double>(), output.data<double>() + 1};
  const std::array plain{CblasNoTrans, CblasNoTrans};
  const std::array ones{1, 1};
  const std::array alpha{kUnit, kUnit}, beta{kZero, kZero};
  const int* one = ones.data();
  const auto before = gpublas_counter(GPUBLAS_GPU_CALLS);
  cblas_dgemm_batch(CblasColMajor, plain.data(), plain.data(), one, one, one, alpha.data(),
                    const_cast<const double**>(factors.data()), one, const_cast<const double**>(factors.data()), one,
                    beta.data(), results.data(), one, 2, one);
  assert_int_equal(gpublas_counter(GPUBLAS_GPU_CALLS) - before, 2);
  output.fetch();
  assert_true(c == (Values{4, 9}));
}

}  // namespace

int main(int argc, char** argv) {
  // These open the shortcut for small calls, before the driver is loaded.
  const Values x(4, 1);
  if (small_dot(x.data()) + small_dot(x.data()) != 8) return 1;
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {TEST(the_first_call_after_starting_cuda_is_small),
                              TEST(small_calls_on_cpu_memory_stay_on_the_cpu), TEST(a_blocked_cholesky_factorisation),
                              TEST(calls_without_a_product_or_a_gpu_path), TEST(small_batches_of_several_groups)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
