// What travels, and what does not.
#include <cblas.h>
#include <f77lapack.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "blas/placed.h"
#include "blas/suite.h"

#include "support/cmocka.h"

namespace {

using suite::Memory;
using suite::Placed;
using Values = std::vector<float>;

// Small enough for a promise under every memory cap of these suites.
int order() { return suite::many_tiles() / 4; }
std::size_t square() { return static_cast<std::size_t>(order()) * order(); }

// In elements.
struct Moved {
  std::size_t up, down;
};

Moved moved_by(auto action) {
  const auto up = gpublas_counter(GPUBLAS_BYTES_UPLOADED);
  const auto down = gpublas_counter(GPUBLAS_BYTES_DOWNLOADED);
  action();
  return {(gpublas_counter(GPUBLAS_BYTES_UPLOADED) - up) / sizeof(float),
          (gpublas_counter(GPUBLAS_BYTES_DOWNLOADED) - down) / sizeof(float)};
}

// The sum of each row of `a`, which must be the same for all.
float row_sum(const float* a, int n, int lda) {
  const Values x(n, 1);
  Values y(n, NAN);
  cblas_sgemv(CblasColMajor, CblasNoTrans, n, n, 1, a, lda, x.data(), 1, 0, y.data(), 1);
  assert_true(y == Values(n, y[0]));
  return y[0];
}

void expect_row_sum(const float* a, int n, float each, bool travels) {
  const Moved moved = moved_by([&] { assert_true(row_sum(a, n, order()) == each * static_cast<float>(n)); });
  assert_int_equal(moved.up >= static_cast<std::size_t>(n) * n, travels && suite::on_gpu());
}

void nothing_is_reused_without_a_promise() {
  Values a(square());
  for (const Memory memory : {Memory::pageable, Memory::pinned}) {
    const Placed placed(a, memory);
    for (const float each : {1.0F, 2.0F}) {
      std::fill_n(placed.data<float>(), a.size(), each);
      expect_row_sum(placed.data<float>(), order(), each, true);
    }
  }
}

void a_promised_array_travels_once() {
  Values a(2 * square(), 1);
  assert_int_equal(gpublas_promise_unchanged(a.data(), square() * sizeof(float)), suite::on_gpu());
  expect_row_sum(a.data(), order(), 1, false);
  expect_row_sum(&a[order() + 1], order() - 1, 1, false);
  // This one ends past the promise.
  expect_row_sum(&a[1], order(), 1, true);
  gpublas_release_promise(&a[1]);
  expect_row_sum(a.data(), order(), 1, false);

  const auto held = gpublas_counter(GPUBLAS_DEVICE_BYTES);
  gpublas_release_promise(a.data());
  assert_int_equal(held - gpublas_counter(GPUBLAS_DEVICE_BYTES) >= square() * sizeof(float), suite::on_gpu());
  std::ranges::fill(a, 3);
  expect_row_sum(a.data(), order(), 3, true);
}

void a_second_promise_replaces_the_first_and_a_free_ends_it() {
  const std::size_t bytes = square() * sizeof(float);
  auto* a = static_cast<float*>(gpublas_malloc(bytes));
  for (const float each : {1.0F, 2.0F}) {
    std::fill_n(a, square(), each);
    gpublas_promise_unchanged(a, bytes);
    expect_row_sum(a, order(), each, false);
  }
  const auto held = gpublas_counter(GPUBLAS_DEVICE_BYTES);
  gpublas_free(a);
  assert_int_equal(gpublas_counter(GPUBLAS_DEVICE_BYTES) < held, suite::on_gpu());
}

// The sum of the first n columns, by a product.
float total(const float* a, int n) {
  const Values x(n, 1);
  Values y(order(), NAN);
  cblas_sgemv(CblasColMajor, CblasNoTrans, order(), n, 1, a, order(), x.data(), 1, 0, y.data(), 1);
  return std::accumulate(y.begin(), y.end(), 0.0F);
}

// Each adds 3 to the sum of an array of ones. All are small enough to go straight to the host.
void our_own_writes_end_a_promise() {
  if (!suite::on_gpu()) skip();
  const std::vector<std::function<void(float*)>> writes{
      [](float* a) { cblas_sscal(1, 4, a, 1); },
      [](float* a) { cblas_sger(CblasColMajor, 1, 1, 3, Values{1}.data(), 1, Values{1}.data(), 1, a, 1); },
      [](float* a) {
        cblas_sspr(CblasColMajor, CblasUpper, 2, 1, Values{1, 1}.data(), 1, a);
      },
      [](float* a) { cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, 1, 0, 1, a, 1, a, 1, 4, a, 1); },
      [](float* a) { cblas_sswap(1, a, 1, Values{4}.data(), 1); },
      [](float* a) {
        const int one = 1;
        int info = 0;
        spotrs_("L", &one, &one, Values{0.5F}.data(), &one, a, &one, &info);
      }};
  const gpublas_mode usual = gpublas_get_mode();
  for (const gpublas_mode mode : {GPUBLAS_MODE_AUTO, GPUBLAS_MODE_CPU, GPUBLAS_MODE_GPU}) {
    for (const auto& write : writes) {
      Values a(square(), 1), other(3, 1);
      assert_int_equal(gpublas_promise_unchanged(a.data(), square() * sizeof(float)), 1);
      for (float* target : {other.data(), &a[square() / 2]}) {
        expect_row_sum(a.data(), order(), 1, false);
        gpublas_set_mode(mode);
        write(target);
        gpublas_set_mode(usual);
      }
      assert_true(total(a.data(), order()) == static_cast<float>(square() + 3));
      gpublas_release_promise(a.data());
    }
  }
}

// The pages of private memory are watched, where the system can. Those of shared memory never are.
void any_write_to_a_kept_array_is_noticed() {
  const std::size_t bytes = 4 * square() * sizeof(float);
  for (const int sharing : {MAP_PRIVATE, MAP_SHARED}) {
    void* mapping = mmap(nullptr, bytes + 8, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    float* a = static_cast<float*>(mapping) + 2;
    const auto sum_of_all = [&] { return total(a, 4 * order()); };
    for (const std::size_t place : {std::size_t{0}, 2 * square(), 4 * square() - 1}) {
      std::fill_n(a, 4 * square(), 1);
      const bool is_held = gpublas_keep(a, bytes) == 1;
      assert_true(is_held == suite::on_gpu() || suite::is_set("GPUBLAS_GPU_MEMORY"));
      // Another that overlaps it, and is watched anew, neither ends it nor hides a change.
      gpublas_keep(a + 1, bytes / 2);
      gpublas_release_promise(a + 1);
      const Moved moved = moved_by([&] { assert_true(sum_of_all() == static_cast<float>(4 * square())); });
      assert_true(!is_held || moved.up < square());
      a[place] = 2;
      gpublas_keep(a + 1, bytes * 3 / 4);
      assert_true(sum_of_all() == static_cast<float>(4 * square() + 1));
      gpublas_release_promise(a + 1);
      gpublas_release_promise(a);
    }
    munmap(mapping, bytes + 8);
  }
}

void lapack_notices_a_write_to_kept_factors() {
  if (!suite::on_gpu()) skip();
  const int n = order(), one = 1;
  Values factor(square(), 0);
  for (int i = 0; i < n; ++i) factor[i + static_cast<std::size_t>(i) * n] = 1;
  assert_int_equal(gpublas_keep(factor.data(), square() * sizeof(float)), 1);
  for (const float pivot : {1.0F, 2.0F}) {
    if (pivot != 1) factor.back() = pivot;
    Values x(n, 4);
    int info = -1;
    spotrs_("L", &n, &one, factor.data(), &n, x.data(), &n, &info);
    assert_true(info == 0 && x.back() == 4 / pivot / pivot);
  }
  gpublas_release_promise(factor.data());
}

void impossible_requests_are_refused() {
  const float one = 1;
  assert_int_equal(gpublas_promise_unchanged(nullptr, 8), 0);
  assert_int_equal(gpublas_promise_unchanged(&one, 0), 0);
  assert_int_equal(gpublas_promise_unchanged(&one, std::size_t{1} << 45), 0);
  assert_int_equal(gpublas_promise_unchanged(&one, SIZE_MAX), 0);
  assert_int_equal(gpublas_keep(nullptr, 8), 0);
  assert_int_equal(gpublas_keep(&one, std::size_t{1} << 45), 0);
  gpublas_release_promise(nullptr);
  assert_null(gpublas_malloc(SIZE_MAX));
  assert_null(gpublas_malloc(std::size_t{1} << 58));
  gpublas_free(nullptr);
  void* empty = gpublas_malloc(0);
  assert_non_null(empty);
  gpublas_free(empty);
}

void a_forked_child_keeps_pinned_and_promised_arrays() {
  Values values(square(), 2);
  const Placed a(values, Memory::pinned);
  gpublas_promise_unchanged(a.data(), square() * sizeof(float));
  const pid_t child = fork();
  if (child == 0) {
    gpublas_release_promise(a.data());
    std::fill_n(a.data<float>(), square(), 5);
    const bool right = row_sum(a.data<float>(), order(), order()) == static_cast<float>(5 * order());
    gpublas_free(a.data());
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  gpublas_release_promise(a.data());
  std::fill_n(a.data<float>(), square(), 7);
  expect_row_sum(a.data<float>(), order(), 7, true);
}

void operands_in_gpu_memory_stay_there() {
  if (!suite::on_gpu()) skip();
  const int n = order();
  for (const Memory memory : {Memory::managed, Memory::device}) {
    Values ones(square(), 1), result(square(), 1);
    const Placed a(ones, memory), c(result, memory);
    assert_int_equal(gpublas_promise_unchanged(a.data(), sizeof(float)), 0);
    const Moved moved = moved_by([&] {
      cblas_sgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a.data<float>(), n, a.data<float>(), n, 3,
                  c.data<float>(), n);
    });
    assert_int_equal(moved.up + moved.down, 0);
    // Without a product there is no kernel to run.
    cblas_ssyrk(CblasColMajor, CblasUpper, CblasNoTrans, n, n, 0, nullptr, n, 2, c.data<float>(), n);
    c.fetch();
    for (int i = 0; i < n * n; ++i) assert_true(result[i] == static_cast<float>((n + 3) * (i % n <= i / n ? 2 : 1)));
  }
}

void half_of_a_triangle_travels() {
  if (!suite::on_gpu()) skip();
  const int n = 2 * suite::many_tiles();
  const std::size_t all = static_cast<std::size_t>(n) * n;
  Values square(all, 0), thin(n, 1);
  const Moved update = moved_by(
      [&] { cblas_ssyrk(CblasColMajor, CblasLower, CblasNoTrans, n, 1, 1, thin.data(), n, 1, square.data(), n); });
  assert_in_range(update.down, all / 2, all * 6 / 10);
  const Moved solve = moved_by([&] {
    cblas_strsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, 1, 1, square.data(), n,
                thin.data(), n);
  });
  assert_in_range(solve.up, all / 2, all * 6 / 10);
  assert_true(thin[0] == 1 && std::ranges::count(thin, 0) == n - 1);
}

}  // namespace

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST(nothing_is_reused_without_a_promise),
      TEST(a_promised_array_travels_once),
      TEST(a_second_promise_replaces_the_first_and_a_free_ends_it),
      TEST(our_own_writes_end_a_promise),
      TEST(any_write_to_a_kept_array_is_noticed),
      TEST(lapack_notices_a_write_to_kept_factors),
      TEST(impossible_requests_are_refused),
      TEST(a_forked_child_keeps_pinned_and_promised_arrays),
      TEST(operands_in_gpu_memory_stay_there),
      TEST(half_of_a_triangle_travels),
      TEST(suite::the_executor_ran),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
