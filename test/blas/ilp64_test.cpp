// What only the names with 64-bit integers can do, and the functions that set the mode. The routines' suite covers
// ordinary calls by every name.
#include <cblas_64.h>
#include <f77blas_64.h>
#include <sys/mman.h>

#include <string>
#include <vector>

#include "blas/suite.h"

#include "support/cmocka.h"

namespace {

constexpr std::int64_t kFar = (std::int64_t{1} << 32) + 1;

std::vector<std::string> reports;

// Its untouched pages read as zero, and take no memory.
template <class T>
class Sparse {
 public:
  explicit Sparse(std::size_t elements) : bytes_(elements * sizeof(T)) { assert_true(data != MAP_FAILED); }
  ~Sparse() { munmap(data, bytes_); }
  Sparse(const Sparse&) = delete;
  Sparse& operator=(const Sparse&) = delete;

 private:
  std::size_t bytes_;

 public:
  T* const data = static_cast<T*>(
      mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
};

// Cut to 32 bits, the stride would be 1.
void strides_beyond_32_bits() {
  const Sparse<float> array(kFar + 8);
  float* a = array.data;
  a[0] = 1;
  a[1] = 2;
  a[kFar] = 3;
  a[kFar + 1] = 4;
  const std::int64_t two = 2;
  const suite::OneCall call;
  assert_true(sdot_64_(&two, a, &kFar, a, &kFar) == 10);
  call.verify(true, false);
  assert_int_equal(cblas_isamax_64(2, a + 1, kFar), 1);
  cblas_sgemm_64(CblasColMajor, CblasNoTrans, CblasNoTrans, 2, 2, 2, 1, a, kFar, a, kFar, 0, a + 4, kFar);
  assert_true(a[4] == 7 && a[5] == 10 && a[kFar + 4] == 15 && a[kFar + 5] == 22);
  cblas_stbmv_64(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, 2, kFar - 1, a, kFar, a + 4, 1);
  assert_true(a[4] == 7 && a[5] == 44);
}

void lengths_beyond_32_bits() {
  if (!suite::walks_billions()) skip();
  const std::int64_t length = (std::int64_t{1} << 31) + 5;
  const std::int64_t one = 1;
  const Sparse<float> array(length);
  madvise(array.data, length * sizeof(float), MADV_HUGEPAGE);
  array.data[1] = 3;
  array.data[length - 2] = -4;
  assert_true(isamax_64_(&length, array.data, &one) == length - 1);
  assert_true(cblas_snrm2_64(length, array.data, 1) == 5);
}

void batches_take_ilp64_lists() {
  const std::array<CBLAS_TRANSPOSE, 2> plain{CblasNoTrans, CblasNoTrans};
  const std::array<std::int64_t, 2> ones{1, 1};
  const std::array<double, 2> alpha{2, 3}, beta{0, 0};
  std::array<double, 2> c{};
  std::array<const double*, 2> inputs{alpha.data(), alpha.data() + 1};
  std::array<double*, 2> outputs{c.data(), c.data() + 1};
  const std::int64_t* n = ones.data();
  cblas_dgemm_batch_64(CblasColMajor, plain.data(), plain.data(), n, n, n, alpha.data(), inputs.data(), n,
                       inputs.data(), n, beta.data(), outputs.data(), n, 2, n);
  assert_true(c[0] == 8 && c[1] == 27);
}

// Cut to 32 bits, this size would be 1.
void bad_arguments_reach_the_ilp64_handlers() {
  const std::int64_t negative = 1 - (std::int64_t{1} << 32);
  const std::int64_t one = 1;
  double c = 7;
  dgemv_64_("N", &negative, &one, &c, &c, &one, &c, &one, &c, &c, &one);
  cblas_dgemv_64(CblasColMajor, CblasNoTrans, 1, negative, 1, &c, 1, &c, 1, 1, &c, 1);
  assert_true(c == 7 && reports == (std::vector<std::string>{"DGEMV |2", "cblas_dgemv|4"}));
  assert_true(lsame_64_("a", "A") == 1 && lsame_64_("a", "b") == 0);
}

void the_mode_can_be_changed() {
  const gpublas_mode original = gpublas_get_mode();
  assert_int_equal(original, suite::on_gpu() ? GPUBLAS_MODE_GPU : GPUBLAS_MODE_CPU);
  assert_int_equal(gpublas_warm_up(), suite::on_gpu());
  assert_int_equal(gpublas_counter(GPUBLAS_PINNED_BYTES) > 0, suite::on_gpu());
  const double x = 3;
  for (const gpublas_mode mode : {GPUBLAS_MODE_CPU, original, GPUBLAS_MODE_AUTO, original}) {
    gpublas_set_mode(mode);
    gpublas_set_mode(static_cast<gpublas_mode>(3));
    assert_int_equal(gpublas_get_mode(), mode);
    const suite::OneCall call;
    assert_true(cblas_ddot(1, &x, 1, &x, 1) == 9);
    call.verify(mode == GPUBLAS_MODE_GPU);
  }
}

}  // namespace

void xerbla_64_(const char* routine, const std::int64_t* position, size_t routine_length) {
  reports.push_back(std::string(routine, routine_length) + "|" + std::to_string(*position));
}

void cblas_xerbla_64(std::int64_t position, const char* routine, const char* /*format*/, ...) {
  reports.push_back(routine + ("|" + std::to_string(position)));
}

int main(int argc, char** argv) {
  if (!suite::begin(argc, argv)) return kSkipped;
  const CMUnitTest tests[] = {
      TEST(the_mode_can_be_changed),
      TEST(strides_beyond_32_bits),
      TEST(lengths_beyond_32_bits),
      TEST(batches_take_ilp64_lists),
      TEST(bad_arguments_reach_the_ilp64_handlers),
      TEST(suite::the_executor_ran),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
